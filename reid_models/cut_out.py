"""Cut figures out of images along their masks, for the light detector to paste into its scenes."""

from pathlib import Path

from reid_models.scenes.masks import cut_out_all
from tracker.errors import Parser, run_command
from tracker.inference.metadata import LABELS


def main(argv: list[str] | None = None) -> None:
    parser = Parser("python -m reid_models.cut_out", __doc__)
    add = parser.add_argument
    add("images", type=Path, help="a folder of images")
    add("masks", type=Path, help="a folder with NAME or NAME_mask for each, as an image or .mat")
    add("--class", dest="label", choices=LABELS, required=True)
    add("--output", type=Path, required=True, metavar="DIR")
    kind = parser.add_mutually_exclusive_group().add_argument
    kind("--instances", action="store_true", help="each value in a mask is a figure of its own")
    kind("--views", action="store_true", help="NAME_1, NAME_2 and so on show one identity")
    options = parser.parse_args(argv)
    output = options.output / options.label
    count = cut_out_all(options.images, options.masks, output, options.instances, options.views)
    print(f"{output}: {count} new cut-outs")


if __name__ == "__main__":
    run_command(main)
