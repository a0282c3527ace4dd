"""Selects and styles text, and types commands."""

from contextlib import suppress

from .device import Device, Stuck
from .registry import Values, solves

STYLE_KEYS = {"bold": "ctrl+b", "italics": "ctrl+i", "underlined": "ctrl+u"}
FIRST_ROW_OF_PALETTE = ("black", "red", "orange", "yellow", "green", "blue", "purple")
STYLING = r"Using the text editor, \w+ (?:everything|the text (?P<word>\S+)) the (?:style|color) (?P<style>\w+).*"


@solves("highlight-text-2", goal=r"Highlight the text in the (?P<place>\d)\w+ paragraph and click submit\.")
def paragraph(device: Device, goal: Values) -> None:
    chosen = device.area().by_id("randomText").children[int(goal["place"]) - 1]
    device.act("double_tap", target=chosen.target, times=3)
    device.submit()


@solves("text-editor", goal=STYLING)
def style(device: Device, goal: Values) -> None:
    text = device.area().by_id("editor").all("text")[0].text
    device.tap({"id": "editor"})
    if "word" in goal:
        device.press("ctrl+home")
        device.press("right", times=f" {text} ".index(f" {goal['word']} "))
        device.press("shift+right", times=len(goal["word"]))
    else:
        device.press("ctrl+a")

    if goal["style"] in STYLE_KEYS:
        device.press(STYLE_KEYS[goal["style"]])
    else:
        # Neither the picker nor its colours have names.
        device.tap(device.area().clickables()[0])
        device.tap(device.area().clickables()[1 + FIRST_ROW_OF_PALETTE.index(goal["style"])])
    device.submit()


@solves("terminal", goal=r"Use the terminal below to delete a file (?:.+ extension \.(?P<extension>.+)|that has no .+)")
def delete_file(device: Device, goal: Values) -> None:
    device.tap({"id": "terminal"})
    run(device, "ls")
    lines = device.area().by_id("terminal-contents").texts()
    files = lines[lines.index("ls") + 1].split()
    name = next(file for file in files if file.partition(".")[2] == goal.get("extension", ""))
    run(device, f"rm {name}")


def run(device: Device, command: str) -> None:
    # The page empties its field at each key, so the step's own check fails. The prompt shows what arrived.
    with suppress(Stuck):
        device.act("input_text", text=command)
    device.act("assert", target={"id": "active-input", "text": command})
    device.press("enter")
