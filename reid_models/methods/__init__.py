"""The methods, by the name that a recipe gives. Each is imported only when it is used."""

from pkgutil import resolve_name

from reid_models.method import Method
from tracker.errors import InputError

METHODS = {
    "pcb": "reid_models.methods.pcb:PCB",
    "rrid": "reid_models.methods.rrid:RRID",
    "sggnn": "reid_models.methods.sggnn.end_to_end:SGGNN",
    "sggnn_frozen": "reid_models.methods.sggnn.frozen:FrozenSGGNN",
    "vami": "reid_models.methods.vami.method:VAMI",
    "fpnn": "reid_models.methods.fpnn.method:FPNN",
    "oim": "reid_models.methods.oim.two_stage:TwoStageOIM",
    "oim_light": "reid_models.methods.oim.light:LightOIM",
}


def method_named(name: str) -> type[Method]:
    if name not in METHODS:
        raise InputError(f'method: "{name}" is unknown; choose from {", ".join(METHODS)}')
    return resolve_name(METHODS[name])
