"""The results, as a Markdown table."""

from statistics import mean

from records import Record


def table(records: list[Record]) -> str:
    tasks = sorted({record.task for record in records})
    rows = [row(task, [record for record in records if record.task == task]) for task in tasks]
    heading = ["| Task | Success | Steps | Tokens | Seconds |", "|---|--:|--:|--:|--:|"]
    return "\n".join([*heading, *rows, row("**All**", records)])


def row(name: str, records: list[Record]) -> str:
    """Successes are a count, and the rest are means for one episode."""
    successes = sum(record.success for record in records)
    steps = mean(record.steps for record in records)
    tokens = mean(record.input_tokens + record.output_tokens for record in records)
    seconds = mean(record.seconds for record in records)
    return f"| {name} | {successes}/{len(records)} | {steps:.1f} | {tokens:,.0f} | {seconds:.1f} |"
