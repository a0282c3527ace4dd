"""Which tasks there are, and the script of each."""

from pathlib import Path

from pages import page_names
from players import Program, TaskFile
from solvers import SOLVERS

FILES = Path(__file__).parent / "tasks"

LEFT_OUT = {
    "chase-circle": "the pointer must be on a moving circle from the first millisecond",
    "draw-circle": "no action drags a mouse along a curve",
    "hover-shape": "the page never gives a reward",
    "moving-items": "it takes ten hits on moving circles in ten seconds, and each tap waits for the screen to rest",
}
# Their scripts count as any other, but a failure is no fault.
UNCERTAIN = {
    "bisect-angle": "the full reward needs an exact angle, which whole pixels seldom give",
    "button-delay": "it allows 15% of error in a wait of a few seconds",
    "circle-center": "the page measures from half a pixel beside the centre, so the reward stays below 1",
    "drag-cube": "how far the cube spins depends on how busy the machine is",
    "find-midpoint": "the full reward needs a midpoint that is a whole pixel",
    "right-angle": "the page measures from half a pixel beside the point, so the reward stays below 1",
    "simon-says": "each light shows for 250 ms, which a busy machine misses",
    "stock-market": "the price changes ten times a second",
    "tic-tac-toe": "the opponent can force a draw",
}
ALL = [name for name in page_names() if name not in LEFT_OUT]
# Short tasks that need only the element tree.
BASIC = [
    "choose-list",
    "click-button",
    "click-button-sequence",
    "click-checkboxes",
    "click-collapsible",
    "click-dialog-2",
    "click-link",
    "click-option",
    "click-tab",
    "copy-paste",
    "drag-box",
    "enter-date",
    "enter-password",
    "enter-text",
    "focus-text",
    "login-user",
    "read-table",
    "scroll-text-2",
    "unicode-test",
    "use-autocomplete",
]
SETS = {"all": ALL, "basic": BASIC}

Script = TaskFile | Program


def script_of(task: str, binary: Path) -> Script:
    return Program(SOLVERS[task]) if task in SOLVERS else TaskFile.read(binary, FILES / f"{task}.yaml")
