"""Reads, with a generated client, what a later version might answer. Its argument is a task of this one."""

import json
import sys

from tapfleet_client import models

task = json.loads(sys.argv[1])
task |= {"status": "parked", "error": {"code": "melted", "message": "It melted"}}
task["request"]["steps"].insert(0, {"action": "shake", "times": 2})
read = models.Task.from_dict(task)
print(read.status, read.error.code, *(type(step).__name__ for step in read.request.steps[:2]))

common = {"seq": 1, "at": task["created_at"], "task_id": task["id"], "attempt": 1, "actor": "system"}
events = [("task.parked", {"why": "night"}), ("step.judged", {"step": 1, "verdict": "lucky"})]
page = models.EventPage.from_dict({"items": [common | {"type": kind, "data": data} for kind, data in events]})
print(page.items[0].type_, page.items[0].data["why"], type(page.items[1]).__name__, page.items[1].data.verdict)
