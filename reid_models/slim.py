"""Shrink a checkpoint for handing on. It can still be scored, exported and fine-tuned."""

from pathlib import Path

from reid_models.train_extra import train_extra
from tracker.errors import InputError, Parser, run_command


def main(arguments: list[str] | None = None) -> None:
    parser = Parser("python -m reid_models.slim", __doc__)
    parser.add_argument("checkpoint", type=Path, help="a .safetensors file or a run's folder")
    parser.add_argument("--output", type=Path, required=True, metavar="FILE.safetensors")
    options = parser.parse_args(arguments)
    output: Path = options.output
    if output.suffix != ".safetensors":
        raise InputError(f"{output}: --output must end in .safetensors")
    if output.exists():
        raise InputError(f"{output}: already exists; choose another --output")
    with train_extra():
        from reid_models.checkpoint import load_method, write_slim_checkpoint

    method = load_method(options.checkpoint)
    output.parent.mkdir(parents=True, exist_ok=True)
    write_slim_checkpoint(output, method)
    print(f"{output}: {output.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    run_command(main)
