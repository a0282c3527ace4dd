"""Reads a text or a sum, and types the answer."""

import re

from .device import Device
from .registry import Values, solves


@solves("find-word", goal=r"Find the (?P<place>\d+)\w+ word in the paragraph, .+")
def word_of_a_paragraph(device: Device, goal: Values) -> None:
    words = device.area().all("text")[0].text.split()
    answer(device, "answer-input", words[int(goal["place"]) - 1].strip(".,"))


@solves("scroll-text", goal=r"Find the last word in the text area, .+")
def last_word(device: Device, _: Values) -> None:
    answer(device, "answer-input", device.read({"id": "text-area"}).split()[-1].strip(".,"))


@solves("text-transform", goal=r"Type the text below into the text field and press Submit\.")
def slanted_letters(device: Device, _: Values) -> None:
    answer(device, "tt", "".join(device.area().by_id("captcha").texts()))


@solves("simple-arithmetic", goal=r"Solve the math problem .+")
def arithmetic(device: Device, _: Values) -> None:
    left, sign, right, _equals = device.read({"id": "math-problem"}).split()
    a, b = int(left), int(right)
    answer(device, "math-answer", {"+": a + b, "-": a - b, "x": a * b}[sign])


@solves("simple-algebra", goal=r"Solve for x .+")
def algebra(device: Device, _: Values) -> None:
    equation = device.read({"id": "math-problem"})
    known, total = map(int, re.findall(r"\d+", equation))
    if "+" in equation:
        answer(device, "math-answer", total - known)
    else:
        answer(device, "math-answer", total + known if equation.startswith("x") else known - total)


def answer(device: Device, field: str, value: object) -> None:
    device.set({"id": field}, value)
    device.submit()
