"""AndroidWorld's saved episodes, as a Markdown table."""

from dataclasses import dataclass
from statistics import mean

from fleet import Json

HEADING = ["Task", "Success", "False successes", "Model calls", "Tokens", "Cost", "Steps", "Errors"]


@dataclass(frozen=True)
class Result:
    name: str
    reward: float
    task: Json

    @property
    def success(self) -> bool:
        """A task in several parts can earn a part of the reward."""
        return self.reward >= 1

    @property
    def false_success(self) -> bool:
        return self.task["status"] == "succeeded" and not self.success


def summary(episodes: list[Json]) -> str:
    judged = [it for it in episodes if it["exception_info"] is None]
    results = [Result(it["task_template"], it["is_successful"], it["episode_data"]["task"][0]) for it in judged]
    unjudged = [it["task_template"] for it in episodes if it["exception_info"] is not None]

    paragraphs = []
    if results:
        names = sorted({it.name for it in results})
        rows = [row(name, [it for it in results if it.name == name]) for name in names]
        lines = [f"| {' | '.join(cells)} |" for cells in [HEADING, *rows, row("**All**", results)]]
        paragraphs.append("\n".join([lines[0], "|---|" + "--:|" * (len(HEADING) - 2) + "---|", *lines[1:]]))
        paragraphs.append(f"AndroidWorld's mean reward: {mean(it.reward for it in results):.3f}")
    if unjudged:
        paragraphs.append(f"Not judged, and run again with the same --output: {', '.join(unjudged)}")
    return "\n\n".join(paragraphs)


def row(name: str, results: list[Result]) -> list[str]:
    """Successes, true and false, are counts. The other figures are means for one episode."""
    usages = [it.task["usage"] for it in results]
    costs = [it["cost_usd"] for it in usages]
    return [
        name,
        f"{sum(it.success for it in results)}/{len(results)}",
        f"{sum(it.false_success for it in results)}",
        f"{mean(it['model_calls'] for it in usages):.1f}",
        f"{mean(it['input_tokens'] + it['output_tokens'] for it in usages):,.0f}",
        "unknown" if None in costs else f"${mean(costs):.4f}",
        f"{mean(it.task['steps_taken'] for it in results):.1f}",
        ", ".join(sorted({it.task["error"]["code"] for it in results if it.task["error"]})),
    ]
