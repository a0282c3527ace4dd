"""Shows before every run that a task which succeeds by its own account can still score as a failure."""

from pathlib import Path

from episode import Stage
from players import TaskFile
from waiting import HarnessError

FOLDER = Path(__file__).parent / "controls"
EXPECTED_REWARDS = {"wrong-answer": -1, "second-try": -1, "no-answer": None}


def check_controls(stage: Stage, binary: Path) -> None:
    for name, reward in EXPECTED_REWARDS.items():
        outcome = stage.play("enter-text", 1, TaskFile.read(binary, FOLDER / f"{name}.yaml"))
        seen = f"control {name}: task {outcome.task['status']}, reward {outcome.reward}, success {outcome.success}"
        if not outcome.false_success or outcome.reward != reward:
            raise HarnessError(f"{seen}; expected a false success, with reward {reward}")
        print(seen)
