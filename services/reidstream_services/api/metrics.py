"""A site's status in Prometheus's text format. Every api of a site reports the same figures."""

from collections import Counter
from collections.abc import Iterable, Iterator

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from reidstream.bus.status import SiteStatus

MEDIA_TYPE = "text/plain; version=0.0.4"

_STATES = ("waiting", "online", "offline", "finished")
_ROLES = ("decoder", "embedder", "tracker", "linker")
_OF_CAMERAS = {
    "rate_hz": ("rate_hertz", "Frames analysed per second of capture time."),
    "published": ("published_frames_total", "Frames that its decoder has published."),
    "dropped": ("dropped_frames_total", "Frames dropped to stay live."),
    "in_flight": ("in_flight_frames", "Frames published and not yet linked."),
    "delay_s": ("delay_seconds", "From capture to events, for a live camera."),
    "progress": ("progress_ratio", "The share of a file that is done."),
    "people": ("people", "Open tracks."),
}
_OF_SITE = {
    "utilisation": ("pool_utilisation_ratio", "The share of time that the embedders spend working."),
    "identities": ("identities", "People in the gallery."),
    "events": ("stored_events", "Events within retention."),
    "dead_letters": ("dead_letters", "Messages that could not be used."),
}


def exposition(status: SiteStatus) -> bytes:
    return generate_latest(_Snapshot(status))


class _Snapshot(Collector):
    def __init__(self, status: SiteStatus) -> None:
        self._status = status

    def collect(self) -> Iterator[Metric]:
        status, cameras = self._status, self._status.cameras
        states = (((one.name, state), one.state == state) for one in cameras for state in _STATES)
        yield self._family("camera_state", "1 for the camera's state.", ("camera", "state"), states)
        for field, (name, text) in _OF_CAMERAS.items():
            values = (((one.name,), getattr(one, field)) for one in cameras)
            yield self._family(f"camera_{name}", text, ("camera",), values)
        waiting = (((stream,), count) for stream, count in status.backlog.items())
        yield self._family(
            "backlog_messages", "Waiting in a stream; frames are the pool's.", ("stream",), waiting
        )
        running = Counter(worker.role for worker in status.workers)
        yield self._family("workers", "Living processes.", ("role",), (((r,), running[r]) for r in _ROLES))
        for field, (name, text) in _OF_SITE.items():
            yield self._family(name, text, (), [((), getattr(status, field))])

    def _family(
        self,
        name: str,
        text: str,
        labels: tuple[str, ...],
        samples: Iterable[tuple[tuple[str, ...], float | None]],
    ) -> Metric:
        kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
        family = kind(f"reidstream_{name}", text, labels=("site", *labels))
        for values, value in samples:
            if value is not None:
                family.add_metric((self._status.site, *values), float(value))
        return family
