"""The models of one run, loaded once and shared by its cameras."""

from collections.abc import Mapping
from dataclasses import dataclass

from tracker.errors import InputError
from tracker.inference.detector import Detector
from tracker.inference.embedder import Embedder
from tracker.inference.metadata import Label
from tracker.inference.session import open_model
from tracker.settings import Settings


@dataclass(frozen=True, slots=True)
class LoadedModels:
    detector: Detector | None
    embedders: Mapping[Label, Embedder]
    """A class without one is tracked by motion and geometry."""
    stranger_cosines: Mapping[Label, float]

    @property
    def provider(self) -> str | None:
        """onnxruntime's name for what runs them."""
        first = self.detector or next(iter(self.embedders.values()), None)
        return first.model.provider if first else None


def load_models(settings: Settings, threads: int = 0) -> LoadedModels:
    """`threads` is the number that one inference call may use."""
    paths, device = settings.models, settings.device
    detector = None
    if paths.detector:
        detector = Detector(open_model(paths.detector, device, threads), paths.detector_classes)
        if not set(settings.classes) & set(detector.info.classes):
            raise InputError(f"{paths.detector}: it finds no {' or '.join(settings.classes)}")
    embedders = {}
    for label in settings.classes:
        if path := getattr(paths, label):
            embedders[label] = Embedder(open_model(path, device, threads))
            described = embedders[label].info.classes
            if described and label not in described:
                raise InputError(f"{path}: it describes a {described[0]}, not a {label}")
    cosines = {label: embedder.stranger_cosine() for label, embedder in embedders.items()}
    return LoadedModels(detector, embedders, cosines)
