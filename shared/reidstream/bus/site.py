"""A site's two servers and its keys."""

from functools import cached_property

from reidstream.bus.keys import Keys
from reidstream.bus.server import Server
from reidstream.config import Settings
from reidstream.errors import ReidstreamError

DEFAULT_URL = "redis://127.0.0.1:6379"
FORMAT = 1


class Site:
    def __init__(self, settings: Settings) -> None:
        self.name = settings.site
        self.keys = Keys(settings.site)
        self.retention_ms = round(settings.retention_s * 1000)
        self.redis = Server(settings.redis or DEFAULT_URL, settings.redis_password)
        self._frames_url, self._password = settings.frames_redis, settings.redis_password

    @cached_property
    def frames_redis(self) -> Server:
        """A `run` leaves word of its private server, so that --redis alone reaches all of it."""
        url = self._frames_url or (self.redis("HGET", self.keys.meta, "frames_redis") or b"").decode()
        return Server(url, self._password) if url else self.redis

    def announce_frames_redis(self) -> None:
        self.redis("HSET", self.keys.meta, "frames_redis", self.frames_redis.address)

    def check(self, *, frames: bool = False) -> None:
        """Refuse a server that could lose data, and a gallery that this release cannot read."""
        for server in {self.redis, self.frames_redis if frames else self.redis}:
            version = server.info("server")["redis_version"]
            if int(version.split(".")[0]) < 7:
                raise ReidstreamError(f"Redis at {server.address} is {version}; 7.0 or later is needed.")
            if (policy := server.info("memory")["maxmemory_policy"]) != "noeviction":
                raise ReidstreamError(
                    f"Redis at {server.address} has maxmemory-policy {policy}, which can evict the gallery "
                    "or frames in flight. Set it to noeviction."
                )
        stored = self.redis("HGET", self.keys.meta, "format")
        if stored is None:
            self.redis("HSETNX", self.keys.meta, "format", FORMAT)
        elif int(stored) != FORMAT:
            raise ReidstreamError(
                f"site {self.name} is stored in format {int(stored)}, and this release reads {FORMAT}. "
                "Upgrade reidstream."
            )

    def now_s(self) -> float:
        """The server's clock, which is the same for every host."""
        seconds, microseconds = self.redis("TIME")
        return int(seconds) + int(microseconds) / 1e6

    def close(self) -> None:
        self.redis.close()
        if "frames_redis" in vars(self):
            self.frames_redis.close()
