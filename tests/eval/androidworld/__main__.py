"""The command line."""
# mypy: disable-error-code="import-not-found"

import re
import shutil
import signal
import subprocess
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from datetime import UTC, datetime
from pathlib import Path

from android_world.env import env_launcher
from waiting import HarnessError

from .agent import Interrupted
from .emulator_fleet import running_fleet
from .results import summary
from .run import evaluate, suite_of

# AndroidWorld takes no other, whatever ANDROID_ADB_SERVER_PORT says.
ADB_PORT = 5037
SDK_FOLDERS = ("~/Android/Sdk", "~/Library/Android/sdk")


def emulator_serial(text: str) -> str:
    if not re.fullmatch(r"emulator-\d+", text):
        raise ArgumentTypeError("give the name that `adb devices` shows for an emulator, such as emulator-5554")
    return text


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError("give a number from 1 on")
    return int(text)


def parse_options() -> Namespace:
    parser = ArgumentParser(prog="eval-androidworld.sh", description="Scores the configured model on AndroidWorld.")
    parser.add_argument("binary", type=Path)
    parser.add_argument("--emulator", type=emulator_serial, required=True, help="its apps' data is overwritten")
    parser.add_argument("--grpc-port", type=count, default=8554, help="what the emulator got as -grpc")
    parser.add_argument("--adb", help="the program; by default the SDK's, or else the one on the PATH")
    parser.add_argument("--setup", action="store_true", help="install AndroidWorld's apps first; once an emulator")
    parser.add_argument("--tasks", type=lambda text: text.split(","), help="names, with commas; by default all")
    parser.add_argument("--combinations", type=count, default=1, help="episodes for each task")
    parser.add_argument("--seed", type=int, default=30)
    parser.add_argument("--output", type=Path, help="a folder for the results; one of an earlier run is resumed")
    return parser.parse_args()


def find_adb(given: str | None) -> str:
    """The SDK's comes first, since adb restarts a server of another version."""
    of_sdk = [str(Path(folder).expanduser() / "platform-tools/adb") for folder in SDK_FOLDERS]
    for name in [given] if given else [*of_sdk, "adb"]:
        if found := shutil.which(name):
            return found
    raise HarnessError("adb was not found: give its path with --adb")


def check_emulator(adb: str, serial: str) -> None:
    """AndroidWorld would wait for minutes, and not say for what."""
    asked = subprocess.run([adb, "-P", str(ADB_PORT), "-s", serial, "get-state"], capture_output=True, check=False)
    if asked.stdout.strip() != b"device":
        raise HarnessError(f"adb does not see {serial}: start it with `emulator -avd NAME -no-snapshot -grpc 8554`")


def main(options: Namespace) -> int:
    suite, adb = suite_of(options.tasks, options.combinations, options.seed), find_adb(options.adb)
    check_emulator(adb, options.emulator)
    output = options.output or Path.home() / f"android_world/runs/tapfleet-{datetime.now(UTC):%Y%m%dT%H%M%S}"
    output.mkdir(parents=True, exist_ok=True)
    print(f"The results go to {output}")

    with running_fleet(options.binary, f"adb://127.0.0.1:{ADB_PORT}/{options.emulator}", output / "fleet.log") as fleet:
        env = env_launcher.load_and_setup_env(
            console_port=int(options.emulator.removeprefix("emulator-")),
            emulator_setup=options.setup,
            adb_path=adb,
            grpc_port=options.grpc_port,
        )
        try:
            episodes = evaluate(suite, options.seed, env, fleet, output)
        finally:
            env.close()

    text = f"{fleet.model}, seed {options.seed}\n\n{summary(episodes)}\n"
    (output / "results.md").write_text(text)
    print(f"\n{text}")
    return int(any(it["exception_info"] for it in episodes))


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(main(parse_options()))
    except (HarnessError, Interrupted, OSError) as error:
        print(f"eval-androidworld: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
