"""Runs the episodes that are not yet in the output file, and prints the results. See docs/evaluation.md."""

import signal
import sys
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import records
from browser import Browser
from controls import check_controls
from episode import Solver, Stage
from fleet import running_fleet
from options import SCRIPTS, Options, parse_options
from pages import served_pages
from solvers import goal_request, script_request
from table import table
from waiting import HarnessError


def solver_name(options: Options, model: str) -> str:
    if options.scripted:
        return "scripts"
    if model.startswith("none"):
        raise HarnessError("no model is configured: see docs/models.md, or run `make eval-scripted`")
    return f"{model}, max_steps {options.max_steps}"


def solver_for(options: Options, task: str) -> Solver:
    if options.scripted:
        return partial(script_request, binary=options.binary, file=SCRIPTS / f"{task}.yaml")
    return partial(goal_request, max_steps=options.max_steps)


def evaluate(options: Options, stage: Stage, output: Path) -> list[records.Record]:
    solver = solver_name(options, stage.fleet.model)
    known = {(record.seed, record.task): record for record in records.load(output) if record.solver == solver}
    check_controls(stage, options.binary)
    # Seed by seed, so that a run which is cut short has met every task about equally often.
    wanted = list(dict.fromkeys(product(options.seeds, options.tasks)))
    for seed, task in wanted:
        if (seed, task) in known:
            continue
        outcome = stage.play(task, seed, solver_for(options, task))
        known[seed, task] = records.record_of(solver, task, seed, outcome)
        records.append(output, known[seed, task])
        cause = f" ({why['code']}: {why['message']})" if (why := outcome.task.get("error")) else ""
        print(f"{task}, seed {seed}: {'success' if outcome.success else 'failure'}, reward {outcome.reward}{cause}")
        if options.reports and not outcome.success:
            options.reports.mkdir(parents=True, exist_ok=True)
            (options.reports / f"{task}-{seed}.html").write_bytes(stage.fleet.report(outcome.task))
    return [known[episode] for episode in wanted]


def main(options: Options) -> int:
    with TemporaryDirectory(prefix="tapfleet-eval-") as scratch, served_pages() as pages_url:
        folder = Path(scratch)
        folder.chmod(0o711)  # Under root, Postgres runs as another user.
        browser = Browser(folder / "chromium")
        with running_fleet(options.binary, folder, browser.settings()) as fleet:
            stage = Stage(fleet, browser, pages_url, options.timeout_s)
            results = evaluate(options, stage, options.output or folder / "episodes.jsonl")
    print(f"\n{results[0].solver}\n\n{table(results)}")
    # A model's score is a measurement, but a script that fails is a fault.
    return int(options.scripted and not all(record.success for record in results))


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(main(parse_options()))
    except (HarnessError, OSError) as error:
        print(f"eval: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
