"""Fails when accuracy on the evaluation scenes drops. A floor is a little under the figure."""

import os
from pathlib import Path

import pytest

from benchmarks.accuracy import SCENES, scene_rows, strangers

SHARED = Path(os.environ.get("TRACKER_EVALUATION", Path(__file__).parents[2] / "shared"))
PEER_MODELS = [
    *("--detector", str(SHARED / "models/yolox_nano.onnx")),
    *("--person-model", str(SHARED / "models/osnet_x0_25_msmt17.onnx")),
]
# Final IDF1, live IDF1, and the share by which the count of people may be off.
FLOORS = {
    "peer": {
        "terrace": (87, 80, 0.3),
        "terrace_handoff": (86, 77, 0.3),
        "pets": (88, 80, 0.3),
        "mot16_09": (70, 55, 0.4),
        "tud_stadtmitte": (88, 78, 0.4),
    },
    "built-in": {
        "terrace": (85, 76, 0.3),
        "terrace_handoff": (82, 66, 0.3),
        "pets": (85, 76, 0.3),
        "mot16_09": (70, 57, 0.4),
        "tud_stadtmitte": (86, 75, 0.4),
    },
}
FLAGS = {"peer": PEER_MODELS, "built-in": []}

pytestmark = pytest.mark.skipif(
    not (SHARED / "scenes").is_dir(), reason="the evaluation scenes are not at TRACKER_EVALUATION"
)


@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize("models", FLOORS)
def test_identities_hold(models, scene, tmp_path):
    final, live, miscount = FLOORS[models][scene]
    for name, figures in scene_rows(SHARED / "scenes" / scene, tmp_path, FLAGS[models]):
        assert figures["IDF1"] >= final, name
        assert figures["live_IDF1"] >= live, name
        assert figures["ids"] == pytest.approx(figures["true_ids"], rel=miscount), name


@pytest.mark.parametrize("models", FLOORS)
def test_strangers_in_unrelated_scenes_stay_apart(models, tmp_path):
    shares = strangers(SHARED / "scenes", tmp_path, [*FLAGS[models], "--duration", "25"])
    assert max(shares.values()) < 5
