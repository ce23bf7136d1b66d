"""Compare tracker.evaluate's MOTChallenge protocols with TrackEval's own pipeline.

    python -m benchmarks.protocols --truth RESULTS/gt/MOT17-val \\
        --results RESULTS/trackers/MOT17-val/FSORT1/data

RESULTS is the folder `results` of github.com/nathanlem1/FusionSORT at be59a349. Any folder of
sequences will do, with any tracker's <sequence>.txt files. Exits with 1 if a figure differs.
"""

import io
import shutil
import sys
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import trackeval

from tracker.errors import Parser, run_command
from tracker.evaluation.comparison import compare
from tracker.evaluation.runs import report
from tracker.outputs.folder import RunFolder

ALL = "COMBINED_SEQ"
TOLERANCE = 1e-9

Figures = dict[str, dict[str, float]]


def ours(truth: Path, results: Path) -> tuple[str, Figures]:
    """The protocol that was recognised, and its figures by sequence."""
    with TemporaryDirectory() as run:
        shutil.copytree(results, RunFolder(Path(run)).mot("final", "person"))
        scores = report(compare([Path(run)], truth), decimals=12)
    each = {name: stages["final"] for name, stages in scores["cameras"].items()}
    return scores["protocol"], each | {ALL: scores["final"]}


def theirs(truth: Path, results: Path, benchmark: str, sequences: list[str]) -> Figures:
    """TrackEval from the files onwards: its own reader, preprocessing and totals."""
    silent = ("PRINT_RESULTS", "OUTPUT_SUMMARY", "OUTPUT_DETAILED", "PLOT_CURVES")
    with redirect_stdout(io.StringIO()):
        evaluator = trackeval.Evaluator(dict.fromkeys(silent, False) | {"LOG_ON_ERROR": None})
        data = trackeval.datasets.MotChallenge2DBox(
            {
                "GT_FOLDER": str(truth),
                "TRACKERS_FOLDER": str(results.parent),
                "TRACKERS_TO_EVAL": [results.name],
                "TRACKER_SUB_FOLDER": "",
                "SKIP_SPLIT_FOL": True,
                "BENCHMARK": benchmark,
                "SEQ_INFO": dict.fromkeys(sequences),
            }
        )
        kinds = trackeval.metrics
        found = evaluator.evaluate([data], [kinds.HOTA(), kinds.CLEAR(), kinds.Identity()])[0]
    by_sequence = found[data.get_name()][results.name]
    return {name: _figures(classes["pedestrian"]) for name, classes in by_sequence.items()}


def _figures(found: dict[str, Any]) -> dict[str, float]:
    return {
        "IDF1": 100 * found["Identity"]["IDF1"],
        "HOTA": 100 * found["HOTA"]["HOTA"].mean(),
        "MOTA": 100 * found["CLEAR"]["MOTA"],
        "recall": 100 * found["CLEAR"]["CLR_Re"],
        "precision": 100 * found["CLEAR"]["CLR_Pr"],
        "switches": found["CLEAR"]["IDSW"],
        "ids": found["Count"]["IDs"],
        "true_ids": found["Count"]["GT_IDs"],
    }


def main() -> None:
    flags = Parser("python -m benchmarks.protocols", __doc__)
    flags.add_argument("--truth", type=Path, required=True, help="a folder of sequences")
    flags.add_argument("--results", type=Path, required=True, help="a <sequence>.txt for each")
    given = flags.parse_args()
    if not given.results.is_dir():
        flags.error(f"{given.results}: not a folder")
    protocol, found = ours(given.truth, given.results)
    sequences = [name for name in found if name != ALL]
    expected = theirs(given.truth, given.results, protocol.upper(), sequences)
    print(f"protocol {protocol}; ours / TrackEval {trackeval.__version__}")
    worst = 0.0
    for name, figures in found.items():
        shown = (
            f"{k} {figures[k]:.3f} / {expected[name][k]:.3f}" for k in ("IDF1", "HOTA", "MOTA")
        )
        print(f"{name:16}", *shown, sep="  ")
        worst = max(worst, *(abs(value - expected[name][key]) for key, value in figures.items()))
    print(f"largest difference in {sum(map(len, found.values()))} figures: {worst:.1e}")
    if worst > TOLERANCE:
        sys.exit("the scores differ from TrackEval's")


if __name__ == "__main__":
    run_command(main)
