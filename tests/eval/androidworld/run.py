"""Hands the agent to AndroidWorld's own runner, which saves each episode and resumes a run."""
# mypy: disable-error-code="import-not-found"

import json
from pathlib import Path
from typing import Any

from android_world import checkpointer, registry, suite_utils
from fleet import Json
from waiting import HarnessError

from .agent import TapfleetAgent
from .emulator_fleet import EmulatorFleet


def suite_of(tasks: list[str] | None, combinations: int, seed: int) -> Any:
    family = registry.TaskRegistry.ANDROID_WORLD_FAMILY
    try:
        suite = suite_utils.create_suite(registry.TaskRegistry().get_registry(family), combinations, seed, tasks)
    except ValueError as unknown:
        raise HarnessError(unknown) from unknown
    suite.suite_family = family
    return suite


def evaluate(suite: Any, seed: int, env: Any, fleet: EmulatorFleet, output: Path) -> list[Json]:
    """Gives the suite's episodes, with those that an earlier run has left in `output`."""
    claim_folder(output, {"model": fleet.model, "seed": seed})
    reports = output / "reports"
    reports.mkdir(exist_ok=True)

    saved = checkpointer.IncrementalCheckpointer(str(output / "episodes"))
    # Its own table after each episode would count our whole task as one step.
    suite_utils.run(suite, TapfleetAgent(env, fleet, reports), saved, process_episodes_fn=lambda *_, **__: None)
    return [it for it in saved.load() if it["instance_id"] < len(suite.get(it["task_template"], []))]


def claim_folder(output: Path, run: Json) -> None:
    file = output / "run.json"
    if file.exists() and (earlier := json.loads(file.read_text())) != run:
        raise HarnessError(
            f"{output} holds a run of {earlier['model']} on seed {earlier['seed']}: give another --output"
        )
    file.write_text(json.dumps(run))
