"""Runs the episodes that are not yet in the output file, and prints the results. See docs/evaluation.md."""

import signal
import sys
from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import records
from browser import Browser
from catalog import UNCERTAIN, script_of
from controls import check_controls
from episode import Outcome, Stage
from fleet import running_fleet
from options import Options, parse_options
from pages import served_pages
from players import Model, RecordedModel
from replaying import namespace_of, replays_of_model, replays_of_script
from table import replay_table, table
from waiting import HarnessError


def solver_name(options: Options, model: str) -> str:
    """It holds every option that changes what an episode measures."""
    replayed = ", replayed" if options.replay else ""
    if options.scripted:
        return f"scripts{replayed}"
    if model.startswith("none"):
        raise HarnessError("no model is configured: see docs/models.md, or run `make eval-scripted`")
    stopped = ", stopped at the reward" if options.stop_at_reward else ""
    return f"{model}, max_steps {options.max_steps}{stopped}{replayed}"


def play(options: Options, stage: Stage, task: str, seed: int) -> tuple[Outcome, list[records.Replay]]:
    script, model = script_of(task, options.binary), Model(options.max_steps)
    if not options.replay:
        return stage.play(task, seed, script if options.scripted else model), []
    if options.scripted:
        outcome = stage.play(task, seed, script)
        return outcome, replays_of_script(stage, task, seed, script, outcome) if outcome.success else []
    outcome = stage.play(task, seed, RecordedModel(model, script.pattern, namespace_of(task, seed)))
    return outcome, replays_of_model(stage, task, seed, script) if outcome.success else []


def progress(record: records.Record) -> str:
    verdict = "success" if record.success else "false success" if record.false_success else "failure"
    cause = f" ({record.error['code']}: {record.error['message']})" if record.error else ""
    replays = "".join(f"\n  replay on seed {it.seed}: {it.cause or 'success'}" for it in record.replays)
    return f"{record.task}, seed {record.seed}: {verdict}, reward {record.reward}{cause}{replays}"


def evaluate(options: Options, stage: Stage, output: Path) -> list[records.Record]:
    solver = solver_name(options, stage.fleet.model)
    known = {(record.seed, record.task): record for record in records.load(output) if record.solver == solver}
    check_controls(stage, options.binary)
    # A recording needs a result that shows.
    stage = replace(stage, shows_ending=options.replay)
    # Seed by seed, so that a run which is cut short has met every task about equally often.
    wanted = list(dict.fromkeys(product(options.seeds, options.tasks)))
    for seed, task in wanted:
        if (seed, task) in known:
            continue
        outcome, replays = play(options, stage, task, seed)
        known[seed, task] = record = records.record_of(solver, task, seed, outcome, replays)
        records.append(output, record)
        print(progress(record))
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
            stage = Stage(fleet, browser, pages_url, options.timeout_s, options.stop_at_reward)
            results = evaluate(options, stage, options.output or folder / "episodes.jsonl")
            browser.discard()
    print(f"\n{results[0].solver}\n\n{table(results)}")
    if options.replay:
        print(f"\n{replay_table(results)}")
    # A model's score is a measurement, but a script that fails is a fault.
    return int(options.scripted and not all(record.success or record.task in UNCERTAIN for record in results))


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(main(parse_options()))
    except (HarnessError, OSError) as error:
        print(f"eval: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
