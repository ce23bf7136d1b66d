"""Counts a run's visitors, dwell, flows, zones and lines, by the IDs as they now stand."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from tracker.boxes import Floats
from tracker.counting.intervals import Intervals
from tracker.counting.rows import TABLES, Counts
from tracker.inference.metadata import LABELS, Label
from tracker.review.selection import Selection
from tracker.review.visits import came_from, join_visits
from tracker.store.catalog import Catalog, look_up
from tracker.store.reader import StoreReader

Rows = Iterator[tuple[str, dict[str, Any]]]
"""Each with the name of its table."""


def count(
    store: StoreReader, catalog: Catalog, selection: Selection, interval: str | None = None
) -> Counts:
    intervals = Intervals(store, selection, interval)
    tracklets, passages = catalog.tracklets(store), catalog.passages(store)
    # A passage takes its owner's class and identity, and keeps its own times.
    owned = look_up(tracklets, passages["tracklet"])
    owned["start"], owned["end"] = passages["start"], passages["end"]
    tables: dict[str, list[dict[str, Any]]] = {name: [] for name in TABLES}
    for label in [selection.label] if selection.label else _classes(store, tracklets):
        own = replace(selection, label=label)
        chosen = own.covers(owned)
        for table, row in (
            *_of_visits(store, own, intervals, tracklets),
            *_of_places(store, own, intervals, owned.compress(chosen), passages.compress(chosen)),
        ):
            tables[table].append({"label": label, **row})
    return Counts.model_validate({"interval_seconds": intervals.seconds, **tables})


def _classes(store: StoreReader, tracklets: np.ndarray) -> list[Label]:
    seen = np.bincount(tracklets["label"], minlength=len(LABELS))
    return [
        each for each, n in zip(LABELS, seen, strict=True) if n or each in store.settings.classes
    ]


def _of_visits(
    store: StoreReader, selection: Selection, intervals: Intervals, tracklets: np.ndarray
) -> Rows:
    everywhere = replace(selection, camera=None).covers(tracklets)
    visits = _visits_within(selection, tracklets.compress(everywhere))
    yield from _flows(store, visits, selection.camera)
    visits = visits.compress(selection.covers(visits))
    firsts = np.flatnonzero(came_from(visits) < 0)
    stays = np.maximum.reduceat(visits["end"], firsts) - visits["start"][firsts]
    yield "totals", {"visitors": len(firsts), "median_stay_seconds": _spread(stays)[0]}
    by_camera = _grouped(visits["camera"])
    for row, name in store.cameras.items():
        if selection.camera in (None, row):
            yield "cameras", {"camera": name, **_dwell(visits.take(by_camera[row]))}
    for start, visitors in zip(intervals.starts, _visitors_in(intervals, visits), strict=True):
        yield "intervals", {**start, "visitors": visitors}


def _flows(store: StoreReader, visits: np.ndarray, camera: int | None) -> Rows:
    before = came_from(visits)
    origins, arrivals = visits.take(before[before >= 0]), visits.compress(before >= 0)
    transits = np.maximum(arrivals["start"] - origins["end"], 0)
    base = max(store.cameras) + 1
    for pair, rows in _grouped(origins["camera"] * base + arrivals["camera"]).items():
        origin, destination = divmod(pair, base)
        if origin != destination and camera in (None, origin, destination):
            median, _, slowest = _spread(transits[rows])
            flow = {
                "from_camera": store.cameras[origin],
                "to_camera": store.cameras[destination],
                "trips": len(rows),
                "median_transit_seconds": median,
                "fastest_transit_seconds": transits[rows].min(),
                "slowest_transit_seconds": slowest,
            }
            yield "flows", flow


def _of_places(
    store: StoreReader,
    selection: Selection,
    intervals: Intervals,
    owned: np.ndarray,
    passages: np.ndarray,
) -> Rows:
    by_place = _grouped(passages["place"])
    for (camera, kind, name), place in _places(store).items():
        if selection.camera and camera != store.cameras[selection.camera]:
            continue
        which, rows = {"camera": camera, kind: name}, by_place[place]
        own = owned.take(rows)
        if kind == "zone":
            inside = passages["open"][rows].sum()
            yield "zones", {**which, **_dwell(_visits_within(selection, own)), "inside_now": inside}
            continue
        slots, ways = intervals.index_of(own["start"]), passages["direction"][rows]
        ins, outs = (np.bincount(slots[ways == way], minlength=intervals.count) for way in (1, -1))
        yield "lines", {**which, "in": ins.sum(), "out": outs.sum(), "visitors": _distinct(own)}
        for start, came, went in zip(intervals.starts, ins, outs, strict=False):
            yield "line_intervals", {**which, **start, "in": came, "out": went}


def _places(store: StoreReader) -> dict[tuple[str, str, str], int]:
    """The row of each camera's zones and lines; 0 for one that nothing has passed yet."""
    places = {
        (camera.name, kind, each.name): 0
        for camera in store.settings.cameras
        for kind, marks in (("zone", camera.zones), ("line", camera.lines))
        for each in marks
    }
    for row, camera, kind, name in store.db.execute("SELECT * FROM places"):
        places[store.cameras[camera], kind, name] = row
    return places


def _visits_within(selection: Selection, tracklets: np.ndarray) -> np.ndarray:
    visits = join_visits(tracklets)[0]
    visits["start"] = np.maximum(visits["start"], selection.since)
    visits["end"] = np.minimum(visits["end"], selection.until)
    return visits


def _visitors_in(intervals: Intervals, visits: np.ndarray) -> list[int]:
    """Each visit counts in the intervals that its identity's earlier ones have not reached."""
    first, last = intervals.index_of(visits["start"]), intervals.index_of(visits["end"])
    before = came_from(visits)
    first = np.where(before >= 0, np.maximum(first, last[before] + 1), first)
    new, length = first <= last, intervals.count + 1
    steps = np.bincount(first[new], minlength=length) - np.bincount(last[new] + 1, minlength=length)
    return steps.cumsum()[: intervals.count].tolist()


def _dwell(visits: np.ndarray) -> dict[str, Any]:
    names = ("median_dwell_seconds", "mean_dwell_seconds", "longest_dwell_seconds")
    figures = dict(zip(names, _spread(visits["end"] - visits["start"]), strict=True))
    return {"visitors": _distinct(visits), "visits": len(visits), **figures}


def _spread(seconds: Floats) -> tuple[float | None, ...]:
    """Median, mean and maximum."""
    return tuple(float(f(seconds)) if len(seconds) else None for f in (np.median, np.mean, np.max))


def _distinct(records: np.ndarray) -> int:
    return int(np.count_nonzero(np.diff(np.sort(records["identity"]), prepend=0)))


def _grouped(keys: np.ndarray) -> dict[int, np.ndarray]:
    """Where each key stands. Any other key stands nowhere."""
    order = keys.argsort(kind="stable")
    runs = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else []
    return defaultdict(lambda: order[:0], {int(keys[run[0]]): run for run in runs})
