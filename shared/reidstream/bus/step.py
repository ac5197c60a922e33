"""A leader's atomic step: all of its writes or none, once, and only under its lease."""

from collections.abc import Iterable

from msgspec import Raw

from reidstream.bus.server import Command
from reidstream.bus.streams import Entry, append, dead_letter
from reidstream.bus.workers import Worker
from reidstream.codec import encode

RUN_COMMANDS = "for _, command in ipairs(commands) do redis.call(unpack(command)) end"
# A Lua error keeps the script's earlier writes, so all that can fail is checked first. The step may pass
# maxmemory: it drains a bounded backlog, and it is how `forget` and retention free memory.
_COMMIT = (
    """#!lua flags=allow-oom
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
local number, done = tonumber(ARGV[2]), tonumber(redis.call('GET', KEYS[2]) or 0)
if done == number then return 1 end
if done ~= number - 1 then return 0 end
local commands, checked = cmsgpack.unpack(ARGV[3]), {}
local types = {X = 'stream', H = 'hash', Z = 'zset', R = 'list'}
for _, command in ipairs(commands) do
  local key, wanted = command[2], types[command[1]:sub(1, 1)]
  if wanted and not checked[key] then
    local found = redis.call('TYPE', key).ok
    if found ~= wanted and found ~= 'none' then
      return redis.error_reply('WRONGTYPE ' .. key .. ' is a ' .. found .. ', not a ' .. wanted)
    end
    checked[key] = true
  end
  if command[1] == 'XADD' and command[3]:find('^%d') and checked[key] == true then
    checked[key] = 'id'
    if redis.call('XRANGE', key, command[3], '+', 'COUNT', 1)[1] then
      return redis.error_reply('ERR ' .. key .. ' holds an entry from another writer, after ' .. command[3])
    end
  end
end
redis.call('SET', KEYS[2], ARGV[2])
"""
    + RUN_COMMANDS
    + "\nreturn 1"
)


class Deposed(Exception):
    """The lease was lost, or the stored state is not the one in memory. Nothing was written."""


class Step:
    """Collects writes until `commit`, and is then ready for the next step."""

    def __init__(self, worker: Worker) -> None:
        self.site = site = worker.site
        self._token = worker.token
        self._fence = [site.keys.lease(worker.report.role), site.keys.step(worker.report.role)]
        self._number = int(site.redis("GET", self._fence[1]) or 0) + 1
        self._commands: list[Command] = []
        self._expiring: dict[str, None] = {}

    def write(self, *command: bytes | str | int | float) -> None:
        self._commands.append(command)

    def keep(self, *keys: str) -> None:
        """Start the retention time of these keys anew."""
        self._expiring.update(dict.fromkeys(keys))

    def append(self, stream: str, message: object) -> None:
        self._commands.append(append(self.site, stream, message)[0])
        self.keep(stream)

    def consume(self, entry: Entry) -> None:
        self.write("XDEL", entry.stream, entry.id)

    def bury(self, entry: Entry, cause: str) -> None:
        self._commands.append(dead_letter(self.site, entry, cause))

    def commit(self) -> None:
        """Safe to call again when the reply was lost."""
        if not self._commands:
            return
        expiries = [("PEXPIRE", key, self.site.retention_ms) for key in self._expiring]
        packed = pack_commands([*self._commands, *expiries])
        if not self.site.redis.script(_COMMIT, self._fence, self._token, self._number, packed):
            raise Deposed
        self._number += 1
        self._commands, self._expiring = [], {}


def pack_commands(commands: Iterable[Command]) -> bytes:
    """Lua's msgpack has no binary type, so bytes go as msgpack strings, which it does not check for UTF-8."""
    return encode(
        [
            [
                Raw(b"\xdb" + len(part).to_bytes(4) + part) if isinstance(part, bytes) else str(part)
                for part in command
            ]
            for command in commands
        ]
    )
