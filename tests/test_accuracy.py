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
# Final IDF1, live IDF1, and whether the count of people is held to within 30%.
FLOORS = {
    "peer": {
        "terrace": (87, 80, True),
        "terrace_handoff": (86, 77, True),
        "pets": (88, 80, True),
        "mot16_09": (70, 55, False),
        "tud_stadtmitte": (88, 78, False),
    },
    "built-in": {
        "terrace": (80, 64, True),
        "terrace_handoff": (76, 54, True),
        "pets": (84, 70, False),
        "mot16_09": (62, 55, False),
        "tud_stadtmitte": (83, 72, False),
    },
}
FLAGS = {"peer": PEER_MODELS, "built-in": []}

pytestmark = pytest.mark.skipif(
    not (SHARED / "scenes").is_dir(), reason="the evaluation scenes are not at TRACKER_EVALUATION"
)


@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize("models", FLOORS)
def test_identities_hold(models, scene, tmp_path):
    final, live, counted = FLOORS[models][scene]
    for name, figures in scene_rows(SHARED / "scenes" / scene, tmp_path, FLAGS[models]):
        assert figures["IDF1"] >= final, name
        assert figures["live_IDF1"] >= live, name
        assert not counted or figures["ids"] == pytest.approx(figures["true_ids"], rel=0.3), name


@pytest.mark.parametrize("models", FLOORS)
def test_strangers_in_unrelated_scenes_stay_apart(models, tmp_path):
    shares = strangers(SHARED / "scenes", tmp_path, [*FLAGS[models], "--duration", "25"])
    assert max(shares.values()) < 5
