"""Verifies a delivery with the stock library, and prints what it is about."""

import json
import sys
from pathlib import Path

from standardwebhooks import Webhook

secret, headers, body = sys.argv[1:]
entry = Webhook(secret).verify(Path(body).read_bytes(), json.loads(headers))
print(entry["type"], entry["subject"])
