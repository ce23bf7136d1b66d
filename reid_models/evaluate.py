"""Score a checkpoint or an ONNX file on a data set's test part: CMC and mAP, in percent."""

import argparse
import json
import sys
from pathlib import Path

from reid_models.crops.viewpoints import VIEWPOINTS
from reid_models.metrics import CMC_RANKS
from reid_models.onnx_models import evaluate_onnx
from reid_models.protocol import Protocol, Scores
from reid_models.train_extra import train_extra
from tracker.errors import InputError, Parser, run_command
from tracker.inference.session import Device, open_model
from tracker.weights import BUILT_IN, model_path


def evaluate(
    model: str | Path,
    folder: Path,
    protocol: Protocol | None = None,
    device: Device = "auto",
    reranker: str | Path | None = None,
    threads: int = 0,
) -> Scores:
    """`model` is a checkpoint, a run's folder, an ONNX file or a built-in model's name."""
    protocol = protocol or Protocol()
    path = model_path(model)
    if path.suffix in (".pt", ".pth", ".ckpt", ".pkl"):
        raise InputError(f"{path}: pickled weights can run code, so are not read; export to ONNX")
    if path.suffix != ".safetensors" and not path.is_dir():
        second = open_model(model_path(reranker), device, threads) if reranker else None
        return evaluate_onnx(open_model(path, device, threads), folder, protocol, second)
    if reranker:
        raise InputError("--reranker goes with an ONNX embedder; an SGGNN checkpoint needs none")
    with train_extra():
        import torch

        from reid_models.checkpoint import load_method
        from reid_models.training.processes import choose_device

    if threads:
        torch.set_num_threads(threads)
    with torch.no_grad():
        place = choose_device("cuda" if device == "tensorrt" else device)
        return load_method(path).to(place).evaluate(folder, protocol)


def main(arguments: list[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    picture: Path | None = options.picture
    if picture and picture.suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise InputError(f"{picture}: --picture must end in .jpg or .png")
    if picture and picture.exists() and not options.overwrite:
        raise InputError(f"{picture}: already exists; add --overwrite to replace it")
    protocol = Protocol(
        picture=picture,
        other_viewpoints=options.other_viewpoints,
        viewpoints=tuple(options.viewpoints),
        single_shot=options.single_shot,
        identities=options.identities,
        rerank=not options.no_rerank,
        other_cameras=options.other_cameras,
        gallery_size=options.gallery_size,
    )
    scores = evaluate(
        options.model, options.data, protocol, options.device, options.reranker, options.threads
    )
    if scores.get("held_out") is False:
        print(
            f"{options.data} has no test part, so all of it was scored. "
            "The scores mean nothing for a model that was trained on it.",
            file=sys.stderr,
        )
    if options.json:
        print(json.dumps(scores))
        return
    names = {f"rank{k}": f"rank-{k}" for k in CMC_RANKS}
    for key, value in scores.items():
        if key != "held_out":
            print(
                f"{names.get(key, key):10} {f'{value:.1f}' if isinstance(value, float) else value}"
            )


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("should be a whole number above 0")
    return int(text)


def _parser() -> Parser:
    parser = Parser("python -m reid_models.evaluate", __doc__)
    add = parser.add_argument
    add(
        "model", help=f"a checkpoint, a run's folder, an ONNX file, or one of {', '.join(BUILT_IN)}"
    )
    add("--data", type=Path, required=True, metavar="FOLDER")
    add("--json", action="store_true", help="print one JSON object")
    add("--picture", type=Path, metavar="FILE.jpg", help="draw some queries with their top matches")
    add("--overwrite", action="store_true", help="replace an existing picture")
    add("--device", choices=["auto", "cpu", "cuda"], default="auto")
    add("--threads", type=_count, default=0, metavar="N", help="default: one for each core")
    add = parser.add_argument_group("protocol").add_argument
    add("--other-cameras", action="store_true", help="leave out the whole of the query's camera")
    add("--other-viewpoints", action="store_true", help="leave out the query's viewpoint")
    add(
        "--viewpoints",
        type=Path,
        nargs="+",
        default=[],
        metavar="FILE",
        help=f"label each picture as one of {', '.join(VIEWPOINTS)}",
    )
    add("--single-shot", action="store_true", help="one gallery image an identity, over 20 draws")
    add("--identities", type=_count, metavar="N", help="score only this many identities")
    add("--gallery-size", type=_count, metavar="N", help="for VehicleID and CUHK-SYSU")
    add("--reranker", metavar="MODEL", help="an exported SGGNN, for an ONNX embedder")
    add("--no-rerank", action="store_true", help="rank by an SGGNN checkpoint's vectors alone")
    return parser


if __name__ == "__main__":
    run_command(main)
