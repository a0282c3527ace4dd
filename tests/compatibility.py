"""Runs scripts/check-compatibility.sh on copies of the real document and migrations, each with one change."""

import json
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
GONE = object()
STRING = {"type": "string"}
ROUTE = {"get": {"operationId": "get_news", "responses": {"204": {"description": "None"}}}}

# A path into the document has spaces between its keys. In a list, a key is an item's name, or + for a new item.
SUBMIT, LIST = "paths /v1/tasks post", "paths /v1/tasks get"
SCREEN = "paths /v1/devices/{name}/screenshot get responses 200"
S = "components schemas"


def field(name):
    return f"{S} {name.replace('.', ' properties ', 1)}"


def reference(name):
    return {"$ref": f"#/components/schemas/{name}"}


def without(value):
    return lambda values: [each for each in values if each != value]


def new_variant(union, tag_field):
    variant = {"type": "object", "properties": {tag_field: {"type": "string", "enum": ["novel"]}}}
    return {
        f"{S} Novel": variant,
        f"{S} {union} oneOf +": reference("Novel"),
        f"{S} {union} discriminator mapping novel": reference("Novel")["$ref"],
    }


# What the check must say, and the change.
BREAKING = {
    "GET /v1/tasks: was removed": {LIST: GONE},
    "GET /healthz: was removed": {"paths /healthz": GONE, "paths /health": ROUTE},
    "operationId is no longer submit_task": {f"{SUBMIT} operationId": "create_task"},
    "its first tag changed": {f"{SUBMIT} tags": ["jobs"]},
    "query parameter device: was removed": {f"{LIST} parameters device name": "phone"},
    "query parameter cursor: was removed": {f"{LIST} parameters cursor in": "header"},
    "query parameter device: became required": {f"{LIST} parameters device required": True},
    "query parameter team: became required": {
        f"{LIST} parameters +": {"in": "query", "name": "team", "required": True, "schema": STRING}
    },
    "parameter limit: its maximum fell to 5": {f"{LIST} parameters limit schema maximum": 5},
    "parameter limit: its default went from 100 to 5": {f"{LIST} parameters limit schema default": 5},
    "POST /v1/tasks body: was removed": {f"{SUBMIT} requestBody": GONE},
    "cancel body: became required": {"paths /v1/tasks/{id}/cancel post requestBody": {"required": True, "content": {}}},
    "status 201: was removed": {f"{SUBMIT} responses 201": GONE, f"{SUBMIT} responses 200": {"description": "It"}},
    "image/png: was removed": {f"{SCREEN} content image/png": GONE},
    "header Tapfleet-Scale: was removed": {f"{SCREEN} headers Tapfleet-Scale": GONE},
    "header Tapfleet-Scale: may now be string": {f"{SCREEN} headers Tapfleet-Scale schema": STRING},
    "no longer admits operator": {f"{SUBMIT} security": [{"token": ["admin"]}]},
    "no longer admits viewer": {f"{LIST} security": [{"token": ["operator"]}]},
    "no longer admits anyone": {"paths /healthz get security": [{"token": ["viewer"]}]},
    "no longer admits admin": {f"{SUBMIT} security": [{"token": ["worker"]}]},
    "LiveFrame: the schema was removed": {f"{S} LiveFrame": GONE},
    "LiveFrame.image: was removed": {field("LiveFrame.image"): GONE},
    "NewToken.may_answer: was removed": {field("NewToken.may_answer"): GONE},
    "NewToken.may_answer: became required": {f"{S} NewToken required +": "may_answer"},
    "NewToken.team: became required": {field("NewToken.team"): STRING, f"{S} NewToken required +": "team"},
    "NewToken.may_answer: no longer accepts null": {field("NewToken.may_answer type"): "boolean"},
    "NewToken.name: no longer accepts string": {field("NewToken.name type"): "integer"},
    "NewToken.name: became an enum": {field("NewToken.name enum"): ["a"]},
    "NewToken.name: has a new pattern": {field("NewToken.name pattern"): "^a"},
    "NewToken.name: its maxLength fell to 3": {field("NewToken.name maxLength"): 3},
    "NewToken.name: its format went from None to uuid": {field("NewToken.name format"): "uuid"},
    "NewToken.name: its not changed": {field("NewToken.name not"): {"const": "a"}},
    "Answer.policy: no longer accepts null": {field("Answer.policy"): reference("Policy")},
    "ImageSearch.confidence: no longer accepts number": {field("ImageSearch.confidence type"): ["integer", "null"]},
    "Target.x: its minimum rose to 1": {field("Target.x minimum"): 1},
    "PressKeyAction.keys: its minItems rose to 2": {field("PressKeyAction.keys minItems"): 2},
    "NewSecret.tokens[]: its maxLength fell to 3": {field("NewSecret.tokens items maxLength"): 3},
    "NewSecret.labels.*: no longer accepts string": {field("NewSecret.labels additionalProperties"): False},
    "ImageFormat: lost the value png": {f"{S} ImageFormat enum": without("png")},
    "Action: no longer accepts TapAction": {f"{S} Action oneOf": without(reference("TapAction"))},
    "Event: lost the variant type=task.queued": {f"{S} Event discriminator mapping task.queued": GONE},
    "Event: may now be null": {f"{S} Event oneOf +": {"type": "null"}},
    "ErrorCode: lost the value stuck": {f"{S} ErrorCode enum": without("stuck")},
    "Task.device: was removed": {field("Task.device"): GONE, field("Task.phone"): STRING},
    "Task.status: became optional": {f"{S} Task required": without("status")},
    "Task.attempt: may now be null": {field("Task.attempt type"): ["integer", "null"]},
    "Task.usage: may now be null": {field("Task.usage"): {"oneOf": [reference("Usage"), {"type": "null"}]}},
    "Task.attempt: may now be number": {field("Task.attempt type"): "number"},
    "Task.attempt: may now be anything": {field("Task.attempt"): {}},
    "Task.attempt: its format went from int32 to int64": {field("Task.attempt format"): "int64"},
    "Task.usage: may now be Counts": {field("Task.usage"): reference("Counts")},
    "AppList.items[]: may now be integer": {field("AppList.items items type"): "integer"},
    "TaskStartedEvent.data.device: was removed": {field("TaskStartedEvent.data properties device"): GONE},
    # A task repeats its request, so an action is a reply too.
    "TapAction.target: became optional": {f"{S} TapAction required": without("target")},
}

HARMLESS = {
    "nothing": {},
    "new words": {f"{SUBMIT} description": "Other words", field("Task.id description"): "Other words"},
    "a new route": {"paths /v1/news": ROUTE},
    "a new status": {f"{SUBMIT} responses 409": {"description": "A conflict"}},
    "a new media type": {f"{SCREEN} content image/webp": {"schema": STRING}},
    "a new optional parameter": {f"{LIST} parameters +": {"in": "query", "name": "team", "schema": STRING}},
    "a new optional request field": {field("TaskRequest.team"): STRING},
    "a new reply field": {field("Task.team"): STRING, f"{S} Task required +": "team"},
    "a new value of a reply's enum": {f"{S} ErrorCode enum +": "novel"},
    "a new value of a request's enum": {f"{S} ImageFormat enum +": "webp"},
    "a new event": new_variant("Event", "type"),
    "a new action": new_variant("Action", "action"),
    "a request field that becomes optional": {f"{S} NewToken required": without("role")},
    "a request field that becomes nullable": {field("NewToken.name type"): ["string", "null"]},
    "wider bounds": {field("Target.x maximum"): 10**9, field("Target.x minimum"): GONE},
    "a wider type": {field("ImageSearch.timeout_ms type"): ["number", "null"]},
    "a reply field that becomes certain": {field("Task.device type"): "string", f"{S} Task required +": "device"},
    "a name for an inline schema": {f"{S} Novel": STRING, field("Token.name"): reference("Novel")},
    "a laxer role": {f"{SUBMIT} security": [{"token": ["viewer"]}]},
}


def apply(document, path, value):
    *keys, last = path.split()
    for key in keys:
        document = next(item for item in document if item["name"] == key) if type(document) is list else document[key]
    if value is GONE:
        del document[last]
    elif last == "+":
        document.append(value)
    else:
        document[last] = value(document[last]) if callable(value) else value


class Guard(unittest.TestCase):
    def setUp(self):
        self.root = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.root)
        shutil.copy(ROOT / "openapi.json", self.root)
        self.migrations = shutil.copytree(ROOT / "migrations", self.root / "migrations")
        self.first, *_, self.last = sorted(self.migrations.glob("*.sql"))
        self.passes("--refresh")

    def check(self, *flags):
        command = [ROOT / "scripts/check-compatibility.sh", "--root", self.root, *flags]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        return result.returncode, result.stderr

    def passes(self, *flags):
        self.assertEqual(self.check(*flags), (0, ""))

    def fails(self, complaint):
        code, said = self.check()
        self.assertIn(complaint, said)
        self.assertEqual(code, 1)

    def change(self, edits):
        document = json.loads((ROOT / "openapi.json").read_bytes())
        for path, value in edits.items():
            apply(document, path, value)
        (self.root / "openapi.json").write_text(json.dumps(document))

    def test_breaking_changes_fail(self):
        for complaint, edits in BREAKING.items():
            with self.subTest(complaint):
                self.change(edits)
                self.fails(complaint)

    def test_harmless_changes_pass(self):
        for name, edits in HARMLESS.items():
            with self.subTest(name):
                self.change(edits)
                self.passes()

    def test_a_renamed_schema_fails(self):
        document = self.root / "openapi.json"
        document.write_bytes(document.read_bytes().replace(b'Usage"', b'Spending"'))
        self.fails("Usage: the schema was removed")

    def test_an_edited_migration_fails(self):
        self.first.write_bytes(self.first.read_bytes() + b"\n")
        self.fails(f"{self.first.name}: was edited")

    def test_a_deleted_migration_fails(self):
        self.last.unlink()
        self.fails(f"{self.last.name}: was deleted")

    def test_a_back_dated_migration_fails(self):
        for name in ("0000_early.sql", self.last.name.replace("_", "_twin_", 1), "unnumbered.sql"):
            (self.migrations / name).write_text("select 1;")
            self.fails(f"{name}: is new")

    def test_a_later_migration_passes(self):
        (self.migrations / "9999_later.sql").write_text("select 1;")
        self.passes()

    def test_a_refresh_accepts_what_is_there(self):
        self.last.unlink()
        self.change({LIST: GONE})
        self.passes("--refresh")
        self.passes()


if __name__ == "__main__":
    unittest.main()
