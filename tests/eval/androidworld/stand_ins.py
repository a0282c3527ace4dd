"""For the test: a simulated phone behind real adb in the emulator's place, and a model that answers from a script."""
# mypy: disable-error-code="import-not-found, import-untyped", allow-subclassing-any

import io
import json
import re
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Any

import grpc
import numpy
from android_env.components import adb_controller, adb_log_stream, config_classes
from android_env.components.simulators.base_simulator import BaseSimulator
from android_env.proto.a11y import a11y_pb2_grpc, android_accessibility_forest_pb2
from fleet import Json
from PIL import Image
from waiting import wait_for

Call = tuple[str, Json]


class SimulatedEmulator(BaseSimulator):
    """AndroidEnv's own reaches the emulator over gRPC, for pictures and touches. All else goes over adb, as here."""

    def __init__(self, adb: str, port: int, serial: str) -> None:
        super().__init__(config_classes.SimulatorConfig())
        self._adb = config_classes.AdbControllerConfig(adb_path=adb, adb_server_port=port, device_name=serial)

    def adb_device_name(self) -> str:
        return str(self._adb.device_name)

    def create_adb_controller(self) -> Any:
        return adb_controller.AdbController(self._adb)

    def create_log_stream(self) -> Any:
        return adb_log_stream.AdbLogStream(self.create_adb_controller().command_prefix())

    def send_touch(self, touches: list[tuple[int, int, bool, int]]) -> None:
        assert not any(is_down for _, _, is_down, _ in touches), "only Tapfleet is to touch the screen"

    def send_key(self, keycode: int, event_type: str) -> None:
        raise AssertionError("only Tapfleet is to press keys")

    def _launch_impl(self) -> None:
        self.create_adb_controller().execute_command(["wait-for-device"])

    def _get_screenshot_impl(self) -> Any:
        picture = self.create_adb_controller().execute_command(["exec-out", "screencap", "-p"])
        return numpy.asarray(Image.open(io.BytesIO(picture)).convert("RGB"))


def forward_tree(port: int, window_title: str) -> None:
    """What the accessibility service sends to AndroidEnv, for a screen of one empty window."""
    forest = android_accessibility_forest_pb2.AndroidAccessibilityForest(windows=[{"title": window_title}])
    with grpc.secure_channel(f"127.0.0.1:{port}", grpc.local_channel_credentials()) as channel:
        a11y_pb2_grpc.A11yServiceStub(channel).SendForest(forest, timeout=10)


def loopback_server(*args: Any, make: Any = grpc.server) -> Any:
    """AndroidEnv would listen for trees on every network."""
    server = make(*args)
    listen = server.add_secure_port
    server.add_secure_port = lambda address, credentials: listen(address.replace("[::]", "127.0.0.1"), credentials)
    return server


@contextmanager
def simulated_phone(binary: Path, adb: str) -> Iterator[tuple[int, str]]:
    """Gives the port of a private adb server, and the serial by which that knows the phone."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    sim = subprocess.Popen([binary, "sim", "android"], stdout=subprocess.PIPE, text=True)
    client = [adb, "-P", str(port)]
    try:
        adbd = next(int(line.rsplit(":", 1)[1]) for line in sim.stdout or [] if "adb connect" in line)
        # adb names an emulator after its console's port, which it does not connect to.
        serial = f"emulator-{adbd - 1}"
        subprocess.run([*client, "connect", f"emu:{adbd - 1},{adbd}"], check=True, capture_output=True)
        state = [*client, "-s", serial, "get-state"]
        wait_for("the phone", lambda: subprocess.run(state, capture_output=True, check=False).returncode == 0)
        yield port, serial
    finally:
        subprocess.run([*client, "kill-server"], check=False)
        sim.terminate()
        sim.communicate()


class StandInModel(ThreadingHTTPServer):
    """It speaks Chat Completions. As a checker it believes anything, by the last element of the last screen."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), ModelHandler)
        self.turns: list[Call] = []
        self.prompts: list[str] = []
        Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, request: Json) -> Call | None:
        content = request["messages"][-1]["content"]
        prompt = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
        match request["tools"][0]["function"]["name"]:
            case "review":
                return "review", {"effect": "it changes a setting", "verdict": "harmless"}
            case "verdict":
                screen = re.findall(r"(\d+), which shows now", prompt)[-1]
                quote = re.findall(r"^- .*", prompt, re.MULTILINE)[-1]
                part = {"asked": "all", "change": False, "evidence": "it shows", "quote": quote, "screen": screen}
                return "verdict", {"parts": [part | {"verdict": "met"}]}
        if self.turns and "Call plan with" in prompt:
            return "plan", {"subgoals": [{"goal": "Do it", "expected_screen": "It is done"}]}
        self.prompts.append(prompt)
        return self.turns.pop(0) if self.turns else None


class ModelHandler(BaseHTTPRequestHandler):
    server: StandInModel

    def do_POST(self) -> None:
        call = self.server.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        reply: Json = {"error": {"message": "Incorrect API key"}}
        if call:
            function = {"name": call[0], "arguments": json.dumps(call[1])}
            message = {"content": None, "tool_calls": [{"id": "1", "type": "function", "function": function}]}
            choice = {"index": 0, "finish_reason": "tool_calls", "message": message}
            reply = {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}

        body = json.dumps(reply).encode()
        self.send_response(200 if call else 401)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """The test's output is for its results."""
