"""The output file: one JSON line for each episode."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from episode import Outcome
from waiting import HarnessError


@dataclass(frozen=True)
class Replay:
    seed: int
    # The page gave its full reward, whatever the task made of it.
    rewarded: bool
    # The task ended as `succeeded`, whatever the page made of it.
    claimed: bool
    cause: str | None


@dataclass(frozen=True)
class Record:
    solver: str
    task: str
    seed: int
    goal: str
    success: bool
    false_success: bool
    reward: float | None
    steps: int
    model_calls: int
    input_tokens: int
    output_tokens: int
    # None if a model's price is not known.
    cost_usd: float | None
    seconds: float
    status: str
    error: dict[str, str] | None
    replays: list[Replay]


def record_of(solver: str, task: str, seed: int, outcome: Outcome, replays: list[Replay]) -> Record:
    usage = outcome.task["usage"]
    return Record(
        solver=solver,
        task=task,
        seed=seed,
        goal=outcome.goal,
        success=outcome.success,
        false_success=outcome.false_success,
        reward=outcome.reward,
        steps=outcome.task["steps_taken"],
        model_calls=usage["model_calls"],
        input_tokens=usage["input_tokens"],
        output_tokens=usage["output_tokens"],
        cost_usd=usage.get("cost_usd") if usage["model_calls"] else 0.0,
        seconds=round(outcome.seconds, 1),
        status=outcome.task["status"],
        error=outcome.task.get("error"),
        replays=replays,
    )


def load(file: Path) -> list[Record]:
    records = []
    for number, line in enumerate(file.read_text().splitlines() if file.exists() else [], start=1):
        try:
            fields = json.loads(line)
            records.append(Record(**fields | {"replays": [Replay(**replay) for replay in fields["replays"]]}))
        except (KeyError, TypeError, ValueError) as cause:
            raise HarnessError(f"line {number} of {file} is not an episode ({cause!r}): use another file") from cause
    return records


def append(file: Path, record: Record) -> None:
    with file.open("a") as output:
        output.write(json.dumps(asdict(record)) + "\n")
