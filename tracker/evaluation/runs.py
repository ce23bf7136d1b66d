"""Scores a run against ground truth, across cameras and in each."""

from pathlib import Path
from typing import Any

from tracker.evaluation.comparison import Comparison, compare
from tracker.evaluation.metrics import Tally, combine, tally


def evaluate(run: Path, truth: Path, label: str = "person") -> dict[str, Any]:
    """The `report` on one run, by the protocol that the truth's layout implies."""
    return report(compare([run], truth, label))


def report(comparison: Comparison, decimals: int = 1) -> dict[str, Any]:
    """Scores across cameras under `final` and `live`, and the same for each under `cameras`.

    Cameras that have no truth are left out, and named under `unscored`.
    """
    protocol = comparison.protocol

    def figures(counts: Tally) -> dict[str, float]:
        scores = counts.scores(decimals)
        return {name: scores[name] for name in protocol.figures}

    overall: dict[str, Any] = {}
    cameras: dict[str, dict[str, Any]] = {}
    for stage, pairs in comparison.stages.items():
        # The whole site comes first: if it is too large to score, no time is lost.
        site = tally(list(pairs.values())) if protocol.shared_ids and len(pairs) > 1 else None
        each = {name: tally([pair]) for name, pair in pairs.items()}
        overall[stage] = figures(site or combine(list(each.values())))
        for name, counts in each.items():
            cameras.setdefault(name, {})[stage] = figures(counts)
    return overall | {
        "cameras": cameras,
        "unscored": comparison.unscored,
        "protocol": protocol.name,
        "notes": comparison.notes,
    }
