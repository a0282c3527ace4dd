"""Reads a page of metrics with the stock parser, and prints each sample by its name and its labels' values."""

import json
import sys
from pathlib import Path

from prometheus_client.openmetrics.parser import text_string_to_metric_families

families = text_string_to_metric_families(Path(sys.argv[1]).read_text())
samples = [sample for family in families for sample in family.samples]
print(json.dumps({" ".join([it.name, *(value for _, value in sorted(it.labels.items()))]): it.value for it in samples}))
