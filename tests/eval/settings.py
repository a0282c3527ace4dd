"""Picks the models out of the user's settings. The rest of them may name real devices or another fleet."""

import json
import os
import tomllib
from pathlib import Path

MODEL_TABLES = ("model", "locator", "summarizer", "checker")
MODEL_VARIABLES = tuple(f"TAPFLEET_{table.upper()}" for table in MODEL_TABLES)
OTHER_VARIABLES = ("TAPFLEET_", "APEX_HUMANIZE_", "DATABASE_URL", "REDIS_URL")


def fleet_environment() -> dict[str, str]:
    kept = {
        name: value
        for name, value in os.environ.items()
        if value and (name.startswith(MODEL_VARIABLES) or not name.startswith(OTHER_VARIABLES))
    }
    config = os.environ.get("TAPFLEET_CONFIG")
    return (models_in(Path(config)) if config else {}) | kept


def models_in(config: Path) -> dict[str, str]:
    """The file's model settings, as the variables that mean the same."""
    tables = tomllib.loads(config.read_text(encoding="utf-8-sig"))
    variables = {}
    for table, prefix in zip(MODEL_TABLES, MODEL_VARIABLES, strict=True):
        for key, value in tables.get(table, {}).items():
            name = prefix if key == "name" else f"{prefix}_{key.upper()}"
            variables[name] = value if isinstance(value, str) else json.dumps(value)
    return variables
