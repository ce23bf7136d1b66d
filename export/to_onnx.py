"""Export a checkpoint, or facebook/detr-resnet-50, as a verified, self-describing ONNX file."""

import sys
from pathlib import Path

if not __package__:  # Run as a script, from a source tree that may not be installed.
    sys.path[0] = str(Path(__file__).resolve().parents[1])

from reid_models.train_extra import train_extra
from tracker.errors import InputError, Parser, run_command

DETR = "facebook/detr-resnet-50"


def main(arguments: list[str] | None = None) -> None:
    parser = Parser("python -m export.to_onnx", __doc__)
    parser.add_argument("checkpoint", help=f"a .safetensors file, a run's folder, or {DETR}")
    parser.add_argument("--output", type=Path, required=True, metavar="FILE.onnx")
    parser.add_argument("--overwrite", action="store_true", help="replace an existing file")
    parser.set_defaults(precision="fp32")
    half = parser.add_mutually_exclusive_group()
    for precision, purpose in {
        "fp16": "compute in half precision, for a GPU; inputs and outputs stay float32",
        "fp16-weights": "only store the weights in half precision: half the size, as fast on a CPU",
    }.items():
        half.add_argument(
            f"--{precision}", dest="precision", action="store_const", const=precision, help=purpose
        )
    half.add_argument(
        "--int8",
        type=Path,
        nargs="+",
        metavar="FOLDER",
        help="a detector in 8 bits, for a CPU; the folders hold typical frames",
    )
    options = parser.parse_args(arguments)
    output: Path = options.output
    if output.suffix != ".onnx" or output.is_dir():
        raise InputError(f"{output}: --output must be a file that ends in .onnx")
    with train_extra():
        from export.int8 import sample_frames
        from export.onnx_file import MismatchError, write_int8, write_onnx
        from reid_models.checkpoint import load_method

        if options.checkpoint == DETR:
            from export.detectors import detr_graph

            graphs = [detr_graph(DETR)]
        else:
            graphs = list(load_method(Path(options.checkpoint)).graphs())

    paths = [output.with_stem(output.stem + graph.suffix) for graph in graphs]
    for path in paths:
        if path.exists() and not options.overwrite:
            raise InputError(f"{path}: already exists; add --overwrite to replace it")
    for graph, path in zip(graphs, paths, strict=True):
        try:
            if options.int8:
                lost = write_int8(graph, path, sample_frames(options.int8))
                checked = f"finds {1 - lost:.0%} of the sure boxes that it does in FP32"
            else:
                checked = f"within {write_onnx(graph, path, options.precision):.1g} of PyTorch"
        except MismatchError as mismatch:
            sys.exit(str(mismatch))
        megabytes = path.stat().st_size / 1e6
        print(f"{path}: {graph.info.task}, {megabytes:.1f} MB, {checked}")


if __name__ == "__main__":
    run_command(main)
