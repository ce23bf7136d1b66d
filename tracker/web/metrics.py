"""A running site's figures, as Prometheus metrics. They are gathered only when asked for."""

from collections.abc import Iterator

from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from tracker.outputs.figures import LAG_BOUNDS_SECONDS
from tracker.site import Site

_COUNTERS = {
    "decoded_frames": "Frames decoded.",
    "dropped_frames": "Frames dropped undecoded, to catch up.",
    "lost_frames": "Frames lost to damage.",
    "looks": "Frames that the detector looked at.",
    "skipped_looks": "Looks left out under overload.",
    "reconnects": "Times that the camera came back.",
    "boxes": "Boxes tracked.",
    "small_boxes": "Boxes too small to identify well.",
    "crops": "Crops embedded.",
    "detect_seconds": "Time spent detecting.",
    "embed_seconds": "Time spent choosing and embedding crops.",
}


class SiteCollector(Collector):
    def __init__(self, site: Site) -> None:
        self._names, self._site = site.settings.names, site

    def collect(self) -> Iterator[Metric]:
        yield from self._of_cameras()
        yield from self._of_site()

    def _of_cameras(self) -> Iterator[Metric]:
        assert self._site.record
        labels = ["camera"]
        counters = {
            key: CounterMetricFamily(f"tracker_{key}", text, labels=labels)
            for key, text in _COUNTERS.items()
        }
        up = GaugeMetricFamily("tracker_camera_up", "Whether frames are coming.", labels=labels)
        small = GaugeMetricFamily(
            "tracker_small_box_share", "Of the boxes since the start.", labels=labels
        )
        lag = HistogramMetricFamily(
            "tracker_lag_seconds", "From a frame's arrival to its result.", labels=labels
        )
        for name, camera in zip(self._names, self._site.record.figures, strict=True):
            totals = camera.counts()
            for key, counter in counters.items():
                counter.add_metric([name], totals[key])
            up.add_metric([name], camera.up)
            small.add_metric([name], totals["small_boxes"] / max(totals["boxes"], 1))
            buckets = zip(
                map(floatToGoString, LAG_BOUNDS_SECONDS), camera.lags.cumsum(), strict=True
            )
            lag.add_metric([name], list(buckets), totals["lag_seconds"])
        yield from (*counters.values(), up, small, lag)

    def _of_site(self) -> Iterator[Metric]:
        site = self._site
        assert site.record
        remembered = GaugeMetricFamily(
            "tracker_identities_remembered", "Identities that can still return.", labels=["class"]
        )
        for label, population in site.associator.populations.items():
            remembered.add_metric([label], len(population.roster))
        yield remembered
        in_view = {
            each["global_id"]
            for view in site.record.positions.present()
            for each in view["objects"]
        }
        yield GaugeMetricFamily("tracker_identities_in_view", "In any camera.", len(in_view))
        yield CounterMetricFamily("tracker_ids_issued", "IDs ever.", site.associator.last_number)
        if mqtt := site.record.mqtt:
            yield GaugeMetricFamily("tracker_mqtt_up", "Whether it is connected.", mqtt.connected)
