"""The models of one run, loaded once and shared by its cameras."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

from tracker.errors import InputError
from tracker.inference.detector import Detector
from tracker.inference.embedder import Embedder
from tracker.inference.metadata import EmbedderFacts, Label
from tracker.inference.session import open_model
from tracker.settings import Settings
from tracker.weights import NO_MODEL, model_path


@dataclass(frozen=True, slots=True)
class LoadedModels:
    detector: Detector | None
    embedders: Mapping[Label, Embedder]
    """A class without one is tracked by motion and geometry."""
    facts: Mapping[Label, EmbedderFacts]

    @property
    def provider(self) -> str | None:
        """onnxruntime's name for what runs them."""
        first = self.detector or next(iter(self.embedders.values()), None)
        return first.model.provider if first else None


def load_models(settings: Settings, threads: int = 0) -> LoadedModels:
    """`threads` is the number that one inference call may use."""
    paths, device = settings.models, settings.device
    detector = None
    if str(paths.detector) != NO_MODEL and not all(each.detections for each in settings.cameras):
        model = open_model(model_path(paths.detector), device, threads)
        detector = Detector(model, paths.detector_classes)
        if not set(settings.classes) & set(detector.info.classes):
            raise InputError(f"{paths.detector}: it finds no {' or '.join(settings.classes)}")
    embedders = {}
    for label in settings.classes:
        if str(path := getattr(paths, label)) != NO_MODEL:
            embedders[label] = Embedder(open_model(model_path(path), device, threads))
            described = embedders[label].info.classes
            if described and label not in described:
                raise InputError(f"{path}: it describes a {described[0]}, not a {label}")
    return LoadedModels(detector, embedders, {k: _facts(each) for k, each in embedders.items()})


def _facts(embedder: Embedder) -> EmbedderFacts:
    with embedder.model.path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return EmbedderFacts(digest, embedder.stranger_cosine())
