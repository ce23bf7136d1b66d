"""What speaks for each visit being the same identity as the visits before it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import computed_field

from tracker.association.appearance import Appearance
from tracker.association.ground import to_ground
from tracker.association.pieces import Piece
from tracker.boxes import Floats
from tracker.inference.embedder import normalised
from tracker.inference.metadata import Label
from tracker.review.answers import Answer, Rounded
from tracker.store.database import LISTED, VECTOR
from tracker.store.reader import StoreReader
from tracker.tracking.updates import SIGHTING

_MOMENTS_COMPARED = 5
_VERDICTS = ((5, "agrees well"), (1, "agrees"), (-1, "says little"), (-np.inf, "disagrees"))
"""Each with the least log-odds that it takes."""


class HandOff(Answer):
    """None stands for what cannot be measured."""

    from_camera: str
    gap_seconds: Rounded
    """Negative where both cameras saw it at once."""
    link_seconds: tuple[float, float] | None
    similarity: Rounded | None
    """The cosine to all its earlier visits, less the cameras' means. Strangers are near 0."""
    log_odds: Rounded | None
    """By appearance alone, for one object against two."""
    ground_metres: Rounded | None
    """From where it left to where it came; or between the two cameras' positions at one time."""
    by_operator: bool

    @computed_field  # type: ignore[prop-decorator]
    @property
    def in_words(self) -> list[str]:
        gap, origin = self.gap_seconds, self.from_camera
        words = ["joined by an operator"] if self.by_operator else []
        words.append(f"{gap:.1f} s after leaving {origin}" if gap > 0 else f"while in {origin}")
        if self.link_seconds:
            least, most = self.link_seconds
            verdict = "within" if least <= max(gap, 0) <= most else "outside"
            words.append(f"{verdict} the link's {least:g} to {most:g} s")
        if self.ground_metres is not None:
            words.append(f"{self.ground_metres:.1f} m apart on the ground")
        if self.log_odds is None:
            return [*words, "no crops to compare"]
        verdict = next(name for least, name in _VERDICTS if self.log_odds >= least)
        return [*words, f"appearance {verdict} (similarity {self.similarity:.2f})"]


@dataclass(frozen=True, slots=True)
class Stay:
    camera: str
    start: float
    end: float
    tracklets: Sequence[int]


class Witness:
    """Weighs one identity's stays, which it is shown in order, by the site's latest calibration."""

    def __init__(self, store: StoreReader, label: Label) -> None:
        self._store, self._names = store, list(store.cameras.values())
        self._links = {
            frozenset((link.origin, link.destination)): link.seconds
            for link in store.settings.links
        }
        self._embedder: int | None
        self._embedder, strangers, calibration = store.db.execute(
            "SELECT id, stranger_cosine, calibration FROM embedders WHERE label = ?"
            " ORDER BY id DESC",
            (label,),
        ).fetchone() or (None, 0.0, None)
        self._appearance = Appearance(strangers, label, len(self._names))
        if calibration:
            self._appearance.restore(json.loads(calibration), self._names)
        self._earlier = Piece(None)

    def weigh(self, stay: Stay, before: Stay | None) -> HandOff | None:
        own = self._look_of(stay)
        self._appearance.recall(own)
        similarity, log_odds = self._alike(own)
        self._earlier.absorb(own)
        if before is None:
            return None
        return HandOff(
            from_camera=before.camera,
            gap_seconds=stay.start - before.end,
            link_seconds=self._links.get(frozenset((before.camera, stay.camera))),
            similarity=similarity,
            log_odds=log_odds,
            ground_metres=self._metres(before, stay),
            by_operator=not self._origins(stay) & self._origins(before),
        )

    def _look_of(self, stay: Stay) -> Piece:
        piece, camera = Piece(None), self._names.index(stay.camera)
        for weight, vector in self._store.db.execute(
            f"SELECT weight, vector FROM vectors WHERE tracklet IN {LISTED} AND embedder = ?2",
            (json.dumps(stay.tracklets), self._embedder),
        ):
            piece.add_look(camera, np.frombuffer(vector, VECTOR).astype("f4") * weight, weight)
        return piece

    def _alike(self, own: Piece) -> tuple[float | None, float | None]:
        if not (own.looks and self._earlier.looks):
            return None, None
        vectors, weights = self._appearance.describe([[own], [self._earlier]])
        cosine = normalised(self._appearance.whiten(vectors)).prod(axis=0).sum(keepdims=True)
        return cosine.item(), self._appearance.log_odds(cosine, weights[:1], weights[1:]).item()

    def _origins(self, stay: Stay) -> set[int | None]:
        query = f"SELECT corrected_from FROM tracklets WHERE id IN {LISTED}"
        return {each for (each,) in self._store.db.execute(query, (json.dumps(stay.tracklets),))}

    def _metres(self, before: Stay, stay: Stay) -> float | None:
        first, second = self._store.setup(before.camera), self._store.setup(stay.camera)
        if not (first.calibrated and second.calibrated and first.ground == second.ground):
            return None
        shared = np.linspace(stay.start, min(stay.end, before.end), _MOMENTS_COMPARED).tolist()
        pairs = (
            [(each, each) for each in shared]
            if stay.start < before.end
            else [(before.end, stay.start)]
        )
        steps = np.array([self._place(stay, now) - self._place(before, was) for was, now in pairs])
        metres = np.linalg.norm(steps[np.isfinite(steps).all(axis=1)], axis=1)
        return float(np.median(metres)) if len(metres) else None

    def _place(self, stay: Stay, seconds: float) -> Floats:
        """Its position on the ground at about a time. Not finite above the horizon."""
        store = self._store
        records, width, height = store.db.execute(
            "SELECT records, width, height FROM boxes JOIN cameras ON id = camera"
            f" WHERE tracklet IN {LISTED} AND start_seconds <= ?2 ORDER BY start_seconds DESC",
            (json.dumps(stay.tracklets), seconds),
        ).fetchone()
        sightings, size = np.frombuffer(records, SIGHTING), (width, height)
        nearest = sightings["box"][[np.abs(sightings["seconds"] - seconds).argmin()]]
        points, depths = to_ground(store.setup(stay.camera).homography_at(size), nearest, size)
        return points[0] if np.isfinite(depths[0]) else np.full(2, np.nan)
