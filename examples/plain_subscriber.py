"""A durable subscriber that needs only redis and msgpack, as one in any other language would.

python examples/plain_subscriber.py REDIS_URL
"""

import sys

import msgpack
import redis

STREAM, GROUP = "{default}:events", "plain"  # the braces hold the site's name

server = redis.Redis.from_url(sys.argv[1], protocol=2)
place = "0"  # first whatever an earlier run left unacknowledged, then ">" for what is new
while True:
    try:
        reply = server.xreadgroup(GROUP, "me", {STREAM: place}, count=100, block=2000)
    except redis.ResponseError as error:  # the first run, or the stream of an idle site has expired
        if "NOGROUP" not in str(error) and "UNBLOCKED" not in str(error):
            raise
        server.xgroup_create(STREAM, GROUP, "0", mkstream=True)
        continue
    entries = reply[0][1] if reply else []
    for entry_id, fields in entries:
        if fields:  # empty if it was erased while pending
            event = msgpack.unpackb(fields[b"m"])
            print(event["id"], event["type"], event["camera"], event["identity"], flush=True)
        server.xack(STREAM, GROUP, entry_id)
    if not entries:
        place = ">"
