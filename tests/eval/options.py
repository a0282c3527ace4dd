"""The command line."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from difflib import get_close_matches
from pathlib import Path

from catalog import ALL, LEFT_OUT, SETS


class Options(Namespace):
    binary: Path
    scripted: bool
    tasks: list[str]
    seeds: list[int]
    max_steps: int
    timeout_s: int
    stop_at_reward: bool
    replay: bool
    output: Path | None
    reports: Path | None


def task_or_set(name: str) -> str:
    if name in LEFT_OUT:
        raise ArgumentTypeError(f"{name} is left out: {LEFT_OUT[name]}")
    if name not in ALL and name not in SETS:
        nearest = ", ".join(get_close_matches(name, [*ALL, *SETS], cutoff=0))
        raise ArgumentTypeError(f"{name} is no task of MiniWoB++; nearest: {nearest}")
    return name


def parse_options() -> Options:
    parser = ArgumentParser(prog="scripts/eval.sh", description="Runs MiniWoB++ through a throwaway fleet.")
    add = parser.add_argument
    add("binary", type=Path, help="the tapfleet program")
    add("--scripted", action="store_true", help="run the scripts, and no model")
    add("--tasks", nargs="+", type=task_or_set, default=["all"], metavar="TASK", help="names, basic or all (default)")
    add("--seeds", nargs="+", type=int, default=[1, 2, 3], metavar="SEED", help="default: 1 2 3")
    add("--max-steps", type=int, default=15, metavar="N", help="for a model's episode (default: %(default)s)")
    add("--timeout-s", type=int, default=900, metavar="N", help="for an episode (default: %(default)s)")
    add("--output", type=Path, metavar="FILE", help="append each episode as a JSON line, and skip those already there")
    add("--reports", type=Path, metavar="FOLDER", help="keep an HTML report of each failed episode")
    # A task that is cancelled is not recorded.
    either = parser.add_mutually_exclusive_group().add_argument
    either("--stop-at-reward", action="store_true", help="cancel a model's task at the first reward")
    either("--replay", action="store_true", help="record each solved goal, and replay it with no model")

    options = parser.parse_args(namespace=Options())
    options.tasks = [task for name in options.tasks for task in SETS.get(name, [name])]
    return options
