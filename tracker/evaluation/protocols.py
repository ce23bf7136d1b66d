"""The sets of scoring rules, by name."""

from dataclasses import dataclass

_USUAL = ("HOTA", "MOTA", "recall", "precision")
_COUNTS = ("ids", "true_ids")
_MOT_FIGURES = ("IDF1", *_USUAL, "switches", *_COUNTS)
# A person on a vehicle, a static person, a distractor and a reflection.
_MOT17_DISTRACTORS = (2, 7, 8, 12)
_NON_MOTORISED_VEHICLE = 6


@dataclass(frozen=True, slots=True)
class Protocol:
    name: str
    rules: str
    figures: tuple[str, ...]
    shared_ids: bool = False
    distractors: tuple[int, ...] = ()
    """True classes that are neither to be found nor wrong to find."""


PLAIN = Protocol(
    "plain", "IDs are shared across cameras", ("IDF1", *_USUAL, *_COUNTS), shared_ids=True
)
MOT15 = Protocol("mot15", "each sequence has its own IDs", _MOT_FIGURES)
MOT17 = Protocol(
    "mot17",
    f"{MOT15.rules}; pedestrians only; boxes on distractors are dropped",
    _MOT_FIGURES,
    distractors=_MOT17_DISTRACTORS,
)
MOT20 = Protocol(
    "mot20",
    f"{MOT17.rules}, as are those on non-motorised vehicles",
    _MOT_FIGURES,
    distractors=(*_MOT17_DISTRACTORS, _NON_MOTORISED_VEHICLE),
)
AI_CITY = Protocol(
    "aicity",
    f"{PLAIN.rules}; boxes outside the regions of interest and IDs in one camera only are dropped",
    ("IDF1", "IDP", "IDR", *_USUAL, *_COUNTS),
    shared_ids=True,
)
PROTOCOLS = {protocol.name: protocol for protocol in (PLAIN, MOT15, MOT17, MOT20, AI_CITY)}
