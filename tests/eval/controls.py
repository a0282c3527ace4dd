"""Shows before every run that a task which succeeds by its own account can still score as a failure."""

from functools import partial
from pathlib import Path

from episode import Stage
from solvers import script_request
from waiting import HarnessError

FOLDER = Path(__file__).parent / "controls"
EXPECTED_REWARDS = {"wrong-answer": -1, "no-answer": None}


def check_controls(stage: Stage, binary: Path) -> None:
    for name, reward in EXPECTED_REWARDS.items():
        outcome = stage.play("enter-text", 1, partial(script_request, binary=binary, file=FOLDER / f"{name}.yaml"))
        seen = f"control {name}: task {outcome.task['status']}, reward {outcome.reward}, success {outcome.success}"
        if outcome.task["status"] != "succeeded" or outcome.reward != reward or outcome.success:
            raise HarnessError(f"{seen}; expected a task that succeeds and fails to score, with reward {reward}")
        print(seen)
