"""The models of one run, loaded once and shared by its cameras."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from tracker.errors import InputError
from tracker.inference.detector import Detector
from tracker.inference.embedder import Embedder
from tracker.inference.metadata import EmbedderFacts, Label
from tracker.inference.providers import CPU, file_digest, is_cpu
from tracker.inference.session import Model, open_model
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

    @property
    def on_gpu(self) -> bool:
        return self.provider not in (None, CPU)


def load_models(settings: Settings, threads: int = 0) -> LoadedModels:
    """`threads` is the number that one inference call may use."""

    on_cpu = is_cpu(settings.device)

    def load(model: Path) -> Model:
        path = model_path(model, on_cpu)
        return open_model(path, settings.device, threads, settings.half_precision)

    paths, detector = settings.models, None
    if str(paths.detector) != NO_MODEL and not all(each.detections for each in settings.cameras):
        detector = Detector(load(paths.detector), paths.detector_classes)
        if not set(settings.classes) & set(detector.info.classes):
            raise InputError(f"{paths.detector}: it finds no {' or '.join(settings.classes)}")
    embedders = {}
    for label in settings.classes:
        if str(path := getattr(paths, label)) != NO_MODEL:
            embedders[label] = Embedder(load(path))
            described = embedders[label].info.classes
            if described and label not in described:
                raise InputError(f"{path}: it describes a {described[0]}, not a {label}")
    facts = {
        label: EmbedderFacts(file_digest(embedder.model.path), embedder.stranger_cosine())
        for label, embedder in embedders.items()
    }
    return LoadedModels(detector, embedders, facts)
