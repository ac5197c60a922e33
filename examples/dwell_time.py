"""Count each camera's visits and how long they lasted, by replaying the stored events.

python examples/dwell_time.py REDIS_URL
"""

import asyncio
import sys
from collections import defaultdict
from statistics import median

from reidstream import Client


async def main(url: str) -> None:
    started, stays = {}, defaultdict(list)
    async for event in Client(url).events(start="0", follow=False, types=["track.started", "track.ended"]):
        track = event.camera, event.track
        if event.type == "track.started":
            started[track] = event.time
        elif track in started:
            stays[event.camera].append(event.time - started.pop(track))
    for camera, seconds in sorted(stays.items()):
        print(f"{camera}: {len(seconds)} visits, median {median(seconds):.1f} s")


asyncio.run(main(sys.argv[1]))
