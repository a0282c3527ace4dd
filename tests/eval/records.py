"""The output file: one JSON line for each episode."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from episode import Outcome
from waiting import HarnessError


@dataclass(frozen=True)
class Record:
    solver: str
    task: str
    seed: int
    goal: str
    success: bool
    reward: float | None
    steps: int
    input_tokens: int
    output_tokens: int
    seconds: float
    status: str
    error: dict[str, str] | None


def record_of(solver: str, task: str, seed: int, outcome: Outcome) -> Record:
    return Record(
        solver=solver,
        task=task,
        seed=seed,
        goal=outcome.goal,
        success=outcome.success,
        reward=outcome.reward,
        steps=outcome.task["steps_taken"],
        input_tokens=outcome.task["usage"]["input_tokens"],
        output_tokens=outcome.task["usage"]["output_tokens"],
        seconds=round(outcome.seconds, 1),
        status=outcome.task["status"],
        error=outcome.task.get("error"),
    )


def load(file: Path) -> list[Record]:
    records = []
    for number, line in enumerate(file.read_text().splitlines() if file.exists() else [], start=1):
        try:
            records.append(Record(**json.loads(line)))
        except (ValueError, TypeError) as cause:
            raise HarnessError(f"line {number} of {file} is not an episode: {cause}") from cause
    return records


def append(file: Path, record: Record) -> None:
    with file.open("a") as output:
        output.write(json.dumps(asdict(record)) + "\n")
