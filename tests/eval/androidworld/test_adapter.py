"""The adapter under AndroidWorld's own runner, environment and evaluators. Run it with `make test-androidworld`."""
# mypy: disable-error-code="import-not-found"

import os
import shutil
import sys
import unittest
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar
from unittest import mock

from android_env import environment
from android_env.components import coordinator, device_settings, task_manager
from android_env.proto import task_pb2
from android_world import episode_runner
from android_world.env import device_constants, env_launcher, interface
from android_world.env.android_world_controller import A11yMethod, AndroidWorldController
from android_world.task_evals.information_retrieval import proto_utils, task_app_utils
from android_world.utils import datetime_utils
from fleet import Json
from waiting import HarnessError

from . import __main__ as command
from .agent import Interrupted, TapfleetAgent
from .emulator_fleet import EmulatorFleet, running_fleet
from .results import summary
from .run import evaluate, suite_of
from .stand_ins import Call, SimulatedEmulator, StandInModel, forward_tree, loopback_server, simulated_phone

SEED = 30
DONE: Call = ("done", {"success": True})


def act(*actions: Json) -> Call:
    return "act", {"actions": [action | {"purpose": "go on"} for action in actions]}


def launch(app: str) -> Json:
    return {"action": "launch_app", "app": app}


def tap(text: str) -> Json:
    return {"action": "tap", "target": {"text": text}}


def android_world_env(emulator: SimulatedEmulator, method: Any) -> Any:
    """As `load_and_setup_env` builds it, but that downloads the accessibility service."""
    manager = task_manager.TaskManager(task_pb2.Task())
    parts = coordinator.Coordinator(emulator, manager, device_settings.DeviceSettings(emulator))
    android = environment.AndroidEnv(simulator=emulator, coordinator=parts, task_manager=manager)
    env = interface.AsyncAndroidEnv(AndroidWorldController(android, method, install_a11y_forwarding_app=False))
    env_launcher.setup_env(env)
    return env


class PhoneTest(unittest.TestCase):
    binary: ClassVar[Path]
    model: ClassVar[StandInModel]
    emulator: ClassVar[SimulatedEmulator]
    env: ClassVar[Any]
    adb_port: ClassVar[int]
    serial: ClassVar[str]

    @classmethod
    def setUpClass(cls) -> None:
        stack = cls.enterClassContext(ExitStack())
        home = stack.enter_context(TemporaryDirectory())
        cls.model = stack.enter_context(StandInModel())
        settings = {
            "PATH": os.environ["PATH"],
            "HOME": home,
            # adb is to look for no phone but ours.
            "ADB_USB": "0",
            "ADB_EMU": "0",
            "ADB_MDNS": "0",
            "TAPFLEET_ANDROID_HELPER_FILE": os.environ["TAPFLEET_ANDROID_HELPER_FILE"],
            "TAPFLEET_MODEL": "stand-in",
            "TAPFLEET_MODEL_API_KEY": "none",
            "TAPFLEET_MODEL_BASE_URL": f"http://127.0.0.1:{cls.model.server_port}/v1",
            "TAPFLEET_MODEL_PROMPT": "full",
            "TAPFLEET_MODEL_INPUT_PRICE": "10",
            "TAPFLEET_MODEL_OUTPUT_PRICE": "100",
        }
        stack.enter_context(mock.patch.dict(os.environ, settings, clear=True))

        adb = shutil.which("adb") or "adb"
        cls.adb_port, cls.serial = stack.enter_context(simulated_phone(cls.binary, adb))
        cls.emulator = SimulatedEmulator(adb, cls.adb_port, cls.serial)
        cls.env = android_world_env(cls.emulator, A11yMethod.UIAUTOMATOR)
        stack.callback(cls.env.close)

    def setUp(self) -> None:
        self.output = Path(self.enterContext(TemporaryDirectory()))
        self.model.prompts.clear()


class CommandTest(PhoneTest):
    def run_command(self, *options: str) -> int:
        arguments = ["", str(self.binary), "--adb", "adb", "--output", str(self.output), *options]
        with mock.patch.object(command, "ADB_PORT", self.adb_port), mock.patch.object(sys, "argv", arguments):
            return command.main(command.parse_options())

    def test_it_writes_the_results_and_names_what_is_wrong_with_its_options(self) -> None:
        connect = self.enterContext(mock.patch.object(env_launcher, "load_and_setup_env", return_value=self.env))
        with self.assertRaisesRegex(HarnessError, "Did you mean 'SystemWifiTurnOn'"):
            self.run_command("--emulator", self.serial, "--tasks", "SystemWifiTurnOnn")
        with self.assertRaisesRegex(HarnessError, "adb does not see emulator-2"):
            self.run_command("--emulator", "emulator-2")

        self.model.turns = [DONE]
        self.assertEqual(self.run_command("--emulator", self.serial, "--tasks", "SystemWifiTurnOnVerify"), 0)
        self.assertIn("| **All** | 1/1 | 0 |", (self.output / "results.md").read_text())
        self.assertEqual(f"emulator-{connect.call_args.kwargs['console_port']}", self.serial)


class AgentTest(PhoneTest):
    fleet: ClassVar[EmulatorFleet]

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        url = f"adb://127.0.0.1:{cls.adb_port}/{cls.serial}"
        cls.fleet = cls.enterClassContext(running_fleet(cls.binary, url, Path.home() / "fleet.log"))

    def evaluate(self, suite: Any, *turns: Call, seed: int = SEED) -> list[Json]:
        self.model.turns = list(turns)
        return evaluate(suite, seed, self.env, self.fleet, self.output)

    def play(self, *turns: Call) -> Any:
        self.model.turns = list(turns)
        return episode_runner.run_episode("Go on", TapfleetAgent(self.env, self.fleet, self.output))

    def test_its_evaluator_tells_a_success_from_a_false_one_and_a_run_resumes(self) -> None:
        suite = suite_of(["SystemWifiTurnOff", "SystemWifiTurnOn"], 1, SEED)
        settings = act(launch("settings"))
        episodes = self.evaluate(suite, settings, DONE, settings, act(tap("Wi-Fi")), act(tap("Use Wi-Fi")), DONE)

        table = summary(episodes)
        self.assertIn("| SystemWifiTurnOff | 0/1 | 1 | 4.0 | 440 | $0.0080 | 2.0 |  |", table)
        self.assertIn("| SystemWifiTurnOn | 1/1 | 0 |", table)
        self.assertIn("| **All** | 1/2 | 1 |", table)
        self.assertIn("Goal: Turn wifi off.", self.model.prompts[0])
        self.assertIn("it is Sunday 2023-10-15 15:34 (UTC+00:00)", self.model.prompts[0])
        self.assertEqual(len(list(self.output.glob("reports/*.html"))), 2)

        self.assertEqual(summary(self.evaluate(suite)), table)
        with self.assertRaisesRegex(HarnessError, "give another --output"):
            self.evaluate(suite, seed=SEED + 1)

    def test_the_answer_reaches_the_evaluator_of_a_question(self) -> None:
        # The simulated phone has no Tasks app, whose database this would fill and empty.
        self.enterContext(mock.patch.object(task_app_utils, "setup_task_state"))
        self.enterContext(mock.patch.object(task_app_utils, "clear_task_db"))
        suite, twin = suite_of(["TasksDueOnDate"], 2, SEED), suite_of(["TasksDueOnDate"], 1, SEED)["TasksDueOnDate"][0]
        twin.initialize_task(self.env)
        right = ", ".join(proto_utils.get_expected_answer(twin.task))

        answers = [{"success": True, "summary": "I looked", "output": {"answer": it}} for it in (right, "Nothing")]
        episodes = self.evaluate(suite, *[("done", it) for it in answers])
        self.assertEqual([it["is_successful"] for it in episodes], [1, 0])

    def test_a_met_goal_fails_if_it_is_not_done_within_the_budget(self) -> None:
        notes = [act({"action": "remember", "note": f"note {number}"}) for number in range(10)]
        [episode] = self.evaluate(suite_of(["SystemWifiTurnOnVerify"], 1, SEED), *notes)
        task = episode["episode_data"]["task"][0]
        self.assertEqual((episode["is_successful"], task["steps_taken"], task["error"]["code"]), (0, 9, "max_steps"))

    def test_a_question_is_answered_and_the_screen_can_be_read_afterwards(self) -> None:
        typing = {"action": "input_text", "target": {"text": "Note"}, "text": "Ann", "concern": "personal_data"}
        asking = {"action": "ask_human", "question": "Which name?"}
        episode = self.play(act(launch("notes")), act(tap("Add note")), act(asking), act(typing), DONE)
        self.assertTrue(episode.done)
        self.assertIn("Nobody can help", self.model.prompts[-1])
        # The phone kills uiautomator for as long as the helper runs.
        self.assertIn("Ann", [it.text for it in self.env.get_state().ui_elements])

    def test_an_evaluator_gets_no_tree_from_before_the_task(self) -> None:
        with mock.patch("grpc.server", loopback_server):
            env = android_world_env(self.emulator, A11yMethod.A11Y_FORWARDER_APP)
        self.addCleanup(env.close)
        forwarded = env.controller.env
        forward_tree(forwarded.get_port(), "before")
        self.assertEqual(env.get_state().forest.windows[0].title, "before")

        self.model.turns = [act(launch("notes")), DONE]
        episode_runner.run_episode("Go on", TapfleetAgent(env, self.fleet, self.output))
        self.assertNotIn("accessibility_tree", forwarded.accumulate_new_extras())
        forward_tree(forwarded.get_port(), "after")
        self.assertEqual(env.get_state().forest.windows[0].title, "after")

    def test_a_crash_of_an_earlier_episode_is_not_blamed_on_a_later_one(self) -> None:
        datetime_utils.set_datetime(self.env.controller, device_constants.DT + timedelta(minutes=5))
        crashed = self.play(act(launch("crasher")), act(tap("Throw")), DONE)
        self.assertEqual(crashed.step_data["task"][0]["error"]["code"], "app_crashed")

        datetime_utils.set_datetime(self.env.controller, device_constants.DT)
        later = self.play(act(launch("crasher")), DONE)
        self.assertIsNone(later.step_data["task"][0]["error"])

    def test_a_model_that_cannot_be_called_ends_the_run_and_is_not_scored(self) -> None:
        with self.assertRaisesRegex(Interrupted, "Incorrect API key"):
            self.evaluate(suite_of(["SystemWifiTurnOn"], 1, SEED))
        self.assertEqual(list(self.output.glob("episodes/*")), [])


if __name__ == "__main__":
    PhoneTest.binary = Path(sys.argv.pop(1))
    # A failure may leave a task on the phone, for which the next test would wait.
    unittest.main(buffer=True, failfast=True)
