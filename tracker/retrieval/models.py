"""The models that a search needs, each loaded when it is first wanted."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path

from tracker.boxes import Image
from tracker.errors import InputError
from tracker.inference.detector import Detections, Detector
from tracker.inference.embedder import Embedder
from tracker.inference.metadata import Label
from tracker.inference.models import LoadedModels
from tracker.inference.providers import file_digest
from tracker.inference.session import Model, open_model
from tracker.retrieval.reranking import Rerank, reranking
from tracker.settings import Settings
from tracker.weights import NO_MODEL, model_path


class SearchModels:
    """The run's own, unless `paths` gives another for `detector`, a class or `reranker`.

    Those that a running site has `loaded` are shared with it.
    """

    def __init__(
        self, settings: Settings, paths: Mapping[str, Path], loaded: LoadedModels | None = None
    ) -> None:
        self._settings, self._paths, self._loaded = settings, paths, loaded
        self.embedder = cache(self._embedder)

    def detect(self, labels: Sequence[Label], image: Image) -> Detections:
        return self._detector.detect(image, self._settings.tracking.start_score, labels)

    @cached_property
    def rerank(self) -> Rerank | None:
        """For people."""
        path = self._paths.get("reranker")
        return reranking(self._open(path), self.embedder("person")[0].width) if path else None

    @cached_property
    def _detector(self) -> Detector:
        if self._loaded and self._loaded.detector:
            return self._loaded.detector
        models = self._settings.models
        if path := self._paths.get("detector", "oim" if str(models.detector) == NO_MODEL else None):
            return Detector(self._open(path))
        return Detector(self._of_run(models.detector, "detector"), models.detector_classes)

    def _embedder(self, label: Label) -> tuple[Embedder, str]:
        """With its SHA-256, by which the store knows it."""
        if self._loaded and label in self._loaded.embedders:
            return self._loaded.embedders[label], self._loaded.facts[label].sha256
        if path := self._paths.get(label):
            model = self._open(path)
        else:
            model = self._of_run(getattr(self._settings.models, label), f"{label}-model")
        return Embedder(model), file_digest(model.path)

    def _of_run(self, path: Path, flag: str) -> Model:
        if not model_path(path).is_file():
            raise InputError(f"{path}: the run's model is not there; give its place with --{flag}")
        return self._open(path)

    def _open(self, path: str | Path) -> Model:
        return open_model(model_path(path, on_cpu=True), "cpu")  # a few crops do not repay a GPU
