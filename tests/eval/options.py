"""The command line."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

SCRIPTS = Path(__file__).parent / "tasks"
# A model is given the same tasks as the scripts.
TASKS = sorted(file.stem for file in SCRIPTS.glob("*.yaml"))


class Options(Namespace):
    binary: Path
    scripted: bool
    tasks: list[str]
    seeds: list[int]
    max_steps: int
    timeout_s: int
    output: Path | None
    reports: Path | None


def parse_options() -> Options:
    parser = ArgumentParser(prog="scripts/eval.sh", description="Runs MiniWoB++ through a throwaway fleet.")
    add = parser.add_argument
    add("binary", type=Path, help="the tapfleet program")
    add("--scripted", action="store_true", help="run the task files, and no model")
    add("--tasks", nargs="+", choices=TASKS, default=TASKS, metavar="TASK", help="default: all of %(choices)s")
    add("--seeds", nargs="+", type=int, default=[1, 2, 3], metavar="SEED", help="default: 1 2 3")
    add("--max-steps", type=int, default=15, metavar="N", help="for a model's episode (default: %(default)s)")
    add("--timeout-s", type=int, default=900, metavar="N", help="for an episode (default: %(default)s)")
    add("--output", type=Path, metavar="FILE", help="append each episode as a JSON line, and skip those already there")
    add("--reports", type=Path, metavar="FOLDER", help="keep an HTML report of each failed episode")
    return parser.parse_args(namespace=Options())
