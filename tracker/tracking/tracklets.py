"""Links one camera's boxes from look to look, and ends a tracklet when its match is in doubt."""

from dataclasses import dataclass, replace

import lap
import numpy as np

from tracker.boxes import Floats, areas, intersections
from tracker.inference.detector import Detections
from tracker.inference.embedder import normalised
from tracker.inference.metadata import LABELS
from tracker.settings import MAX_CAMERAS, Tracking
from tracker.tracking import motion

LOST_SECONDS = 3.0
"""How long motion still says something about an object that is not detected."""
_MAX_MISS_SECONDS = 0.4
_MAX_TRACKLET_SECONDS = 10.0  # bounds what an unnoticed switch can spoil
_DOUBT_SECONDS = 0.6  # the same, while a rival is near
_DUPLICATE_SHARE = 0.85
_PARKED_SIDES_A_SECOND = 0.3
_VEHICLE = LABELS.index("vehicle")
# In log-odds.
_WEAK_BOX_PENALTY = 3.0
_MISS_PENALTY = 1.0
_STANDING_PENALTY = 3.0
_SAFE_MARGIN = 3.0
_VECTOR_GAIN, _NEUTRAL_COSINE, _MAX_VECTOR_LOG_ODDS = 5.0, 0.6, 3.0
_VECTOR_RENEWAL = 0.5

_TRACK = np.dtype(
    [
        ("state", motion.STATE),
        ("label", "i8"),
        ("tracklet", "i8"),
        ("started", "f8"),
        ("seen", "f8"),
        ("open", "?"),
        ("doubted", "?"),
        ("superseded", "?"),
    ]
)


@dataclass(frozen=True, slots=True)
class Linked:
    """The detections that were kept, and the tracklet of each."""

    detections: Detections
    tracklets: np.ndarray
    follows: list[tuple[int, int, float]]
    ended: list[int]


class Linker:
    """Keeps a record of every tracklet of the last `LOST_SECONDS`.

    A superseded one has passed its motion on to a successor. It takes no more boxes, but later
    tracklets are still compared with it, in case the successor was someone else.
    """

    def __init__(self, camera: int, settings: Tracking, last_tracklet: int = 0) -> None:
        self._settings = settings
        self._next_tracklet = camera + MAX_CAMERAS * (last_tracklet // MAX_CAMERAS + 1)
        self._tracks = np.zeros(0, _TRACK)
        self._vectors: Floats | None = None
        """A joint detector's identity vector for each track, averaged over its last few looks."""
        self._last_look = -np.inf

    @property
    def is_idle(self) -> bool:
        return not self._tracks["open"].any()

    @property
    def has_traffic(self) -> bool:
        """Whether a vehicle in view is moving, or too new to tell."""
        own = self._tracks[self._tracks["open"] & (self._tracks["label"] == _VEHICLE)]
        moving = motion.speeds(own["state"]) > _PARKED_SIDES_A_SECOND
        return bool((moving | (own["started"] == own["seen"])).any())

    def recall(self, sightings: np.ndarray) -> None:
        """Take up the motion in an earlier run's last look, for new tracklets to follow."""
        self._last_look = sightings["seconds"].max(initial=-np.inf)
        last = sightings[sightings["seconds"] == self._last_look]
        self._tracks = np.zeros(len(last), _TRACK)
        for row, tracklet in enumerate(last["tracklet"]):
            own = sightings[sightings["tracklet"] == tracklet]
            boxes, labels = own["box"].astype(float)[:, None], own["label"][:1]
            state = motion.start(boxes[0], labels)
            for box, step in zip(boxes[1:], np.diff(own["seconds"])[:, None], strict=True):
                state = motion.correct(motion.predict(state, labels, step), labels, box)
            self._tracks[row] = (state[0], labels[0], tracklet, *own["seconds"][[0, -1]], 0, 0, 0)

    def link(self, found: Detections, seconds: float) -> Linked:
        found = found if self._settings.vectors else replace(found, vectors=None)
        ended = self._expire(seconds)
        tracks = self._tracks
        ahead = motion.predict(tracks["state"], tracks["label"], seconds - tracks["seen"])
        odds = self._log_odds(ahead, found)
        weak = found.scores < self._settings.start_score
        gains = odds - _WEAK_BOX_PENALTY * weak
        gains[tracks["superseded"][:, None] | (~tracks["open"][:, None] & weak)] = -np.inf
        rows, columns = _assign(gains)
        doubted = _margins(gains, rows, columns) < _SAFE_MARGIN

        states = motion.start(found.boxes, found.labels)
        states[columns] = motion.correct(ahead[rows], tracks["label"][rows], found.boxes[columns])
        age = seconds - tracks["started"][rows]
        limit = np.where(doubted, _DOUBT_SECONDS, _MAX_TRACKLET_SECONDS)
        pure = tracks["open"][rows] & (doubted == tracks["doubted"][rows])
        pure &= age < limit
        tracks["state"][rows[pure]] = states[columns[pure]]
        tracks["seen"][rows[pure]] = seconds
        cut = rows[~pure]
        ended += tracks["tracklet"][cut[tracks["open"][cut]]].tolist()
        tracks["open"][cut], tracks["superseded"][cut] = False, True

        fresh = ~weak & ~_duplicates(found, columns)
        fresh[columns] = ~pure
        born = np.zeros(len(found), _TRACK)
        born["state"], born["label"], born["open"] = states, found.labels, True
        born["started"] = born["seen"] = seconds
        born["doubted"][columns] = doubted
        born["tracklet"][fresh] = self._next_tracklet + MAX_CAMERAS * np.arange(fresh.sum())
        born["tracklet"][columns[pure]] = tracks["tracklet"][rows[pure]]
        self._next_tracklet += MAX_CAMERAS * int(fresh.sum())

        earlier = np.isfinite(odds) & fresh & (tracks["seen"] < seconds)[:, None]
        follows = [
            (int(born["tracklet"][new]), int(tracks["tracklet"][old]), float(odds[old, new]))
            for old, new in zip(*np.nonzero(earlier), strict=True)
        ]
        kept = np.argsort(born["tracklet"])[(born["tracklet"] == 0).sum() :]
        self._tracks = np.concatenate([tracks, born[fresh]])
        self._remember(found.vectors, rows[pure], columns[pure], fresh)
        self._last_look = seconds
        return Linked(found[kept], born["tracklet"][kept], sorted(follows), sorted(ended))

    def end_all(self) -> list[int]:
        ended = self._tracks["tracklet"][self._tracks["open"]].tolist()
        self._tracks["open"] = False
        return sorted(ended)

    def _expire(self, seconds: float) -> list[int]:
        tracks = self._tracks
        unseen = seconds - tracks["seen"]
        gone = unseen > LOST_SECONDS
        missed = (unseen > _MAX_MISS_SECONDS) & (tracks["seen"] < self._last_look)
        ended = tracks["tracklet"][tracks["open"] & (missed | gone)].tolist()
        tracks["open"] &= ~missed
        self._tracks = tracks[~gone]
        self._vectors = None if self._vectors is None else self._vectors[~gone]
        return ended

    def _log_odds(self, ahead: np.ndarray, found: Detections) -> Floats:
        tracks = self._tracks
        odds = motion.log_odds(ahead, tracks["label"], found.boxes)
        if (once := tracks["started"] == tracks["seen"]).any():
            # Its speed is unknown, but standing is far likelier than any one other speed.
            standing = motion.log_odds(tracks["state"][once], tracks["label"][once], found.boxes)
            odds[once] = np.maximum(odds[once], standing - _STANDING_PENALTY)
        odds -= _MISS_PENALTY * (tracks["seen"] < self._last_look)[:, None]
        if self._vectors is not None and found.vectors is not None:
            alike = _VECTOR_GAIN * (self._vectors @ found.vectors.T - _NEUTRAL_COSINE)
            known = self._vectors.any(axis=1, keepdims=True)
            odds += known * np.clip(alike, -_MAX_VECTOR_LOG_ODDS, _MAX_VECTOR_LOG_ODDS)
        return np.where(tracks["label"][:, None] == found.labels, odds, -np.inf)

    def _remember(
        self, vectors: Floats | None, rows: np.ndarray, columns: np.ndarray, fresh: np.ndarray
    ) -> None:
        """For the tracks that these detections continued, and those that they began."""
        if vectors is None:
            self._vectors = None
            return
        earlier = len(self._tracks) - fresh.sum()
        known = np.zeros((earlier, vectors.shape[1])) if self._vectors is None else self._vectors
        known[rows] = normalised(known[rows] + _VECTOR_RENEWAL * vectors[columns])
        self._vectors = np.concatenate([known, vectors[fresh]])


def _assign(gains: Floats) -> tuple[np.ndarray, np.ndarray]:
    """Rows and columns of the matching with the greatest total gain, all of it positive."""
    if not gains.size:
        return np.zeros(0, int), np.zeros(0, int)
    columns = lap.lapjv(-np.maximum(gains, 0), extend_cost=True)[1]
    rows = np.flatnonzero((columns >= 0) & (gains[np.arange(len(gains)), columns] > 0))
    return rows, columns[rows]


def _margins(gains: Floats, rows: np.ndarray, columns: np.ndarray) -> Floats:
    """For each match, the gain that is lost by giving its box to the next best track."""
    if not len(rows):
        return np.zeros(0)
    gains = np.maximum(gains, 0)
    held = np.zeros(len(gains))
    held[rows] = gains[rows, columns]
    # The rival gives up its own box, which the robbed track then takes if it can.
    traded = np.zeros((len(gains), len(rows)))
    traded[rows] = gains[np.ix_(rows, columns)].T
    rival = np.where(gains[:, columns] > 0, gains[:, columns] + traded - held[:, None], -np.inf)
    rival[rows, np.arange(len(rows))] = -np.inf
    return held[rows] - rival.max(axis=0)


def _duplicates(found: Detections, matched: np.ndarray) -> np.ndarray:
    """Boxes that lie within a tracked or a better one of their class: usually part of it."""
    rank = found.scores.copy()
    rank[matched] += 1
    inside = (
        intersections(found.boxes, found.boxes) > _DUPLICATE_SHARE * areas(found.boxes)[:, None]
    )
    return (inside & (rank[:, None] < rank) & (found.labels[:, None] == found.labels)).any(axis=1)
