"""The results, as Markdown tables."""

import re
from collections import defaultdict
from statistics import mean

from records import Record, Replay


def table(records: list[Record]) -> str:
    by_task = {task: [it for it in records if it.task == task] for task in sorted({it.task for it in records})}
    rows = [row(task, episodes) for task, episodes in by_task.items()]
    heading = ["Task", "Success", "False successes", "Model calls", "Tokens", "Cost", "Steps", "Seconds"]
    solved = sum(all(it.success for it in episodes) for episodes in by_task.values())
    total = f"{solved} of {len(by_task)} tasks were solved on every seed."
    return f"{markdown(heading, [*rows, row('**All**', records)])}\n\n{total}"


def row(name: str, records: list[Record]) -> list[str]:
    """Successes, true and false, are counts. The rest are means for one episode."""
    costs = [record.cost_usd for record in records if record.cost_usd is not None]
    return [
        name,
        f"{sum(record.success for record in records)}/{len(records)}",
        f"{sum(record.false_success for record in records)}",
        f"{mean(record.model_calls for record in records):.1f}",
        f"{mean(record.input_tokens + record.output_tokens for record in records):,.0f}",
        f"${mean(costs):.4f}" if len(costs) == len(records) else "unknown",
        f"{mean(record.steps for record in records):.1f}",
        f"{mean(record.seconds for record in records):.1f}",
    ]


def replay_table(records: list[Record]) -> str:
    same = [(record.task, it) for record in records for it in record.replays if it.seed == record.seed]
    other = [(record.task, it) for record in records for it in record.replays if it.seed != record.seed]
    fixed = {task for task, _ in other}
    groups = {
        "Same seed": same,
        "Same seed, fixed steps": [(task, it) for task, it in same if task in fixed],
        "Another seed, fixed steps": other,
    }
    rows = [replay_row(name, [it for _, it in replays]) for name, replays in groups.items()]
    heading = ["Replay", "Success", "Rewarded, but failed", "False successes"]
    return "\n\n".join([markdown(heading, rows), causes("On the same seed", same), causes("On another seed", other)])


def replay_row(name: str, replays: list[Replay]) -> list[str]:
    return [
        name,
        f"{sum(it.rewarded and it.claimed for it in replays)}/{len(replays)}",
        f"{sum(it.rewarded and not it.claimed for it in replays)}",
        f"{sum(it.claimed and not it.rewarded for it in replays)}",
    ]


def causes(title: str, replays: list[tuple[str, Replay]]) -> str:
    """Causes are alike if they differ only in what they quote and count."""
    tasks = defaultdict(list)
    for task, replay in replays:
        if replay.cause:
            tasks[re.sub(r'".*"|\d+', "_", replay.cause.split("; nearest")[0])].append(task)
    largest_first = sorted(tasks.items(), key=lambda group: -len(group[1]))
    lines = [f"- {len(names)} x {cause}: {', '.join(sorted(set(names)))}" for cause, names in largest_first]
    return "\n".join([f"{title}, {sum(map(len, tasks.values()))} failed:", *lines])


def markdown(heading: list[str], rows: list[list[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in [heading, *rows]]
    return "\n".join([lines[0], "|---|" + "--:|" * (len(heading) - 1), *lines[1:]])
