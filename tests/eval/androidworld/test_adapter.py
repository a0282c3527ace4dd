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


class AdapterTest(unittest.TestCase):
    binary: ClassVar[Path]
    model: ClassVar[StandInModel]
    emulator: ClassVar[SimulatedEmulator]
    env: ClassVar[Any]
    fleet: ClassVar[EmulatorFleet]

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
            "TAPFLEET_MODEL_REFLECT": "false",
            "TAPFLEET_MODEL_INPUT_PRICE": "10",
            "TAPFLEET_MODEL_OUTPUT_PRICE": "100",
        }
        stack.enter_context(mock.patch.dict(os.environ, settings, clear=True))

        adb = shutil.which("adb") or "adb"
        port, serial = stack.enter_context(simulated_phone(cls.binary, adb))
        url = f"adb://127.0.0.1:{port}/{serial.replace(':', '%3A')}"
        cls.fleet = stack.enter_context(running_fleet(cls.binary, url, Path(home, "fleet.log")))
        cls.emulator = SimulatedEmulator(adb, port, serial)
        cls.env = android_world_env(cls.emulator, A11yMethod.UIAUTOMATOR)
        stack.callback(cls.env.close)

    def setUp(self) -> None:
        self.output = Path(self.enterContext(TemporaryDirectory()))
        self.model.prompts.clear()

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
        self.assertIn("| SystemWifiTurnOff | 0/1 | 1 | 3.0 | 330 | $0.0060 | 2.0 |  |", table)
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
        self.assertTrue(self.play(act(launch("crasher")), DONE).done)

    def test_a_model_that_cannot_be_called_ends_the_run_and_is_not_scored(self) -> None:
        with self.assertRaisesRegex(Interrupted, "Incorrect API key"):
            self.evaluate(suite_of(["SystemWifiTurnOn"], 1, SEED))
        self.assertEqual(list(self.output.glob("episodes/*")), [])


if __name__ == "__main__":
    AdapterTest.binary = Path(sys.argv.pop(1))
    unittest.main(buffer=True)
