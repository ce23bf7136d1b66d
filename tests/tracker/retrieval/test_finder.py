import json
import shutil
from contextlib import closing

import cv2
import numpy as np
import pytest

from tests.tracker import toys
from tests.tracker.store.simulated import query
from tracker.boxes import size_of
from tracker.errors import InputError
from tracker.outputs.folder import RunFolder
from tracker.retrieval.finder import Finder
from tracker.retrieval.models import SearchModels
from tracker.review.selection import Selection
from tracker.store.catalog import Catalog
from tracker.store.correcting import merge_identities
from tracker.store.reader import StoreReader

LEAST_ALIKE = """
toy (float[N,3] probe, float[N,M,3] gallery) => (float[N,M] scores)
{ alike = Einsum<equation = "nw,nmw->nm">(probe, gallery)
  scores = Neg(alike) }"""


def block(colour):
    return np.full((70, 40, 3), colour, np.uint8)


def search(run, image, models=(), **selection):
    with closing(StoreReader(run / "tracks.db", steady=True)) as store:
        finder = Finder(SearchModels(store.settings, dict(models)), Catalog())
        return finder.search(store, image, size_of(image), Selection.read(store, **selection))


@pytest.fixture
def people(two_views_run):
    """Red, who is also in the lobby, and green."""
    (red,) = toys.ids(two_views_run, "lobby")
    (green,) = toys.ids(two_views_run, "gate") - {red}
    return red, green


def test_the_command_ranks_identities_with_where_and_when(two_views_run, people, tmp_path):
    cv2.imwrite(str(tmp_path / "green.png"), block(toys.GREEN))
    done = toys.run("search", "--run", two_views_run, "--image", tmp_path / "green.png", "--json")
    first, second = json.loads(done.stdout)
    assert (second["global_id"], first["global_id"]) == people
    assert (first["close"], second["close"], first["score"] > second["score"]) == (
        True,
        False,
        True,
    )
    assert (first["camera"], first["start_seconds"], first["class"]) == ("gate", 0, "person")


def test_a_stranger_gets_nothing_close(two_views_run):
    (found,) = search(two_views_run, block(toys.BLUE))
    assert (found.close, len(found.matches)) == (False, 2)


def test_each_object_of_a_whole_picture_is_sought(two_views_run, people):
    found = search(two_views_run, toys.everyone(2))
    by_height = sorted(found, key=lambda candidate: candidate.box[1])
    (vehicle,) = toys.ids(two_views_run, "gate", label="vehicle")
    assert [each.matches[0].global_id for each in by_height] == [*people, vehicle]
    assert by_height[0].box == pytest.approx(toys.walker(2, 5), abs=3)


def test_a_wrong_merge_does_not_hide_a_match(two_views_run, people, tmp_path):
    run, (red, green) = shutil.copytree(two_views_run, tmp_path / "run"), people
    before = search(run, block(toys.GREEN))[0].matches[0]
    merge_identities(RunFolder(run), green, red)
    (match,) = search(run, block(toys.GREEN))[0].matches
    assert (match.global_id, match.tracklet, match.close) == (red, before.tracklet, True)


def test_a_selection_narrows_the_tracklets(two_views_run, people):
    (match,) = search(two_views_run, block(toys.GREEN), since="9")[0].matches
    assert (match.global_id, match.camera) == (people[0], "lobby")
    assert query(two_views_run, "SELECT camera FROM tracklets WHERE id = ?", match.tracklet) == [
        (2,)
    ]


def test_a_reranker_has_the_last_word_on_the_order(two_views_run, people, tmp_path):
    model = toys.save_model(tmp_path / "r.onnx", LEAST_ALIKE, tracker='{"task": "reranker"}')
    (found,) = search(two_views_run, block(toys.GREEN), {"reranker": model})
    assert [(m.global_id, m.close) for m in found.matches] == [
        (people[0], False),
        (people[1], True),
    ]


def test_another_model_than_the_runs_is_refused(two_views_run, tmp_path):
    other = toys.save_embedder(tmp_path / "other.onnx", colour="bgr")
    with pytest.raises(InputError, match="not the person model that this run was made with"):
        search(two_views_run, block(toys.RED), {"person": other})
