"""Train a method from a recipe: python -m reid_models.train pcb_small --data FOLDER"""

from pathlib import Path

from reid_models.train_extra import train_extra
from tracker.errors import Parser, run_command


def main(arguments: list[str] | None = None) -> None:
    parser = Parser("python -m reid_models.train", __doc__)
    parser.add_argument("recipe", help="a YAML file, or the name of a built-in recipe")
    parser.add_argument(
        "--data",
        type=Path,
        nargs="+",
        action="extend",
        required=True,
        metavar="FOLDER",
        help="one or more data sets, trained on together",
    )
    parser.add_argument("--output", type=Path, metavar="DIR", help="default: checkpoints/RECIPE")
    parser.add_argument("--resume", action="store_true", help="carry on the run in DIR")
    parser.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
    parser.add_argument(
        "--set",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="change the recipe, as in stages.pcb.epochs=10",
    )
    options = parser.parse_args(arguments)
    with train_extra():
        from reid_models.recipe_file import load_recipe
        from reid_models.training import processes
        from reid_models.training.loop import train

    recipe = load_recipe(options.recipe, options.set)
    output = options.output or Path("checkpoints", Path(options.recipe).stem)
    device = processes.choose_device(options.device)
    with processes.joined(device):
        final = train(recipe, options.data, output, options.resume, device)
        if processes.rank() == 0:
            print(final)


if __name__ == "__main__":
    run_command(main)
