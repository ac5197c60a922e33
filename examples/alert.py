"""Say when somebody enters a camera's view. Restarted, it goes on where it left off.

python examples/alert.py REDIS_URL CAMERA
"""

import sys

from reidstream import Client

url, camera = sys.argv[1:]

for event in Client(url).events(
    group=f"alerts at {camera}", types=["identity.created", "identity.matched"], cameras=[camera]
):
    origin = f"from {event.previous_camera}" if event.previous_camera else "for the first time"
    print(f"Person {event.identity} is at {event.camera}, {origin}.", flush=True)
