"""Every key of a site."""

from urllib.parse import quote

FIELD = "m"  # the one field of every stream entry, which holds the message


class Keys:
    def __init__(self, site: str) -> None:
        self.prefix = prefix = f"{{{quote(site, safe='')}}}:"
        self.meta = prefix + "meta"
        self.cameras = prefix + "cameras"
        self.finished = prefix + "finished"
        self.workers = prefix + "workers"
        self.frames = prefix + "frames"
        self.detections = prefix + "detections"
        self.tracks = prefix + "tracks"
        self.commands = prefix + "commands"
        self.events = prefix + "events"
        self.groups = prefix + "groups"
        self.rewritten = prefix + "rewritten"
        self.dead = prefix + "dead"
        self.tracked = prefix + "tracked"
        self.linked = prefix + "linked"
        self.learned = prefix + "learned"
        self.appearance = prefix + "appearance"
        self.visits = prefix + "visits"
        self.identities = prefix + "identities"
        self.recent = prefix + "recent"

    def lease(self, name: str) -> str:
        return f"{self.prefix}lease:{name}"

    def camera_lease(self, camera: str) -> str:
        return self.lease(f"camera:{camera}")

    def step(self, role: str) -> str:
        return f"{self.prefix}step:{role}"

    def progress(self, camera: str) -> str:
        return f"{self.prefix}progress:{camera}"

    def preview(self, camera: str) -> str:
        return f"{self.prefix}preview:{camera}"

    def tracker(self, camera: str) -> str:
        return f"{self.prefix}tracker:{camera}"

    def visit(self, camera: str, track: int) -> str:
        return f"{self.prefix}visit:{camera}:{track}"

    def identity(self, identity: int) -> str:
        return f"{self.prefix}identity:{identity}"

    def reply(self, token: str) -> str:
        return f"{self.prefix}reply:{token}"
