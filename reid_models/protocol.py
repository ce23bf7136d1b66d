"""What an evaluation is asked, and what it answers."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

Scores = dict[str, Any]
"""`rank1` and `mAP` in percent, and whatever else JSON can hold."""


@dataclass(frozen=True, slots=True)
class Protocol:
    """How to score, from the flags of `reid_models.evaluate`."""

    picture: Path | None = None
    """Where to draw the top matches of some queries."""
    other_viewpoints: bool = False
    """Crops only: match a query only with images from other viewpoints."""
    viewpoints: tuple[Path, ...] = ()
    """Crops only: files of viewpoint labels, besides those in the data set's folder."""
    single_shot: bool = False
    """Crops only: one query and one gallery image for each identity, over 20 draws."""
    identities: int | None = None
    """Crops only: score a fixed random choice of this many identities."""
    rerank: bool = True
    """Crops only: use the method's re-ranker, if it has one."""
    other_cameras: bool = False
    """Leave out the whole of the query's camera."""
    gallery_size: int | None = None
    """Which of a data set's published galleries to use."""
