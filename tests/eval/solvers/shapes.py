"""Tells figures apart, and counts them."""

import cmath
from dataclasses import dataclass
from itertools import product
from statistics import fmean

from PIL.Image import Image

from .device import Device, button
from .pixels import blobs, box_around, colour_at, figure_in, is_dark, is_ink, like, pixels
from .registry import Values, solves
from .screen import SCALE, Box, Element

COLOURS = ("red", "green", "blue", "aqua", "black", "magenta", "yellow")
# Items stand in the cells of a grid. A small one is half as high as its cell.
CELL = 20 * SCALE


@dataclass(frozen=True)
class Item:
    box: Box
    # All that a goal may call it.
    words: set[str]


@solves("click-shape", goal=r"Click on a (?P<words>.+)", precise=True)
def described_item(device: Device, goal: Values) -> None:
    device.tap(items_called(device, goal["words"])[0].box.centre)


@solves("count-shape", goal=r"How many (?P<words>.+)s are there\?")
def count_items(device: Device, goal: Values) -> None:
    device.tap(button(str(len(items_called(device, goal["words"])))))


def items_called(device: Device, words: str) -> list[Item]:
    area, picture = device.area(), device.picture()
    # A drawing without letters is not in the tree at all.
    left, top = area.box.x + 2 * SCALE, area.box.y + 2 * SCALE
    bottom = min([top + 7 * CELL, *(it.box.y for it in area.all("button"))])
    letters = [it for it in area.all("text") if it.box.centre[1] < bottom]
    corners = product(range(left, left + 7 * CELL, CELL), range(top, bottom - CELL + 1, CELL))
    items = (item_in(picture, Box(x, y, CELL, CELL), letters) for x, y in corners)
    return [item for item in items if item and set(words.split()) <= item.words]


def item_in(picture: Image, cell: Box, letters: list[Element]) -> Item | None:
    x, y = cell.centre
    letter = next((it for it in letters if abs(complex(*it.box.centre) - complex(x, y)) < CELL / 3), None)
    small = Box(cell.x + CELL // 4, cell.y + CELL // 4, CELL // 2, CELL // 2)
    if letter:
        is_large = letter.box.height > 0.8 * CELL
        kinds = {letter.text, "digit" if letter.text.isdigit() else "letter"}
    elif is_ink(colour_at(picture, cell.centre)):
        is_large = is_ink(colour_at(picture, cell.at(0.5, 0.85)))
        kinds = {"shape", figure_in(picture, cell if is_large else small)}
    else:
        return None
    box = cell if is_large else small
    colour = max(COLOURS, key=lambda name: len(pixels(picture, box, like(name))))
    return Item(box, {"item", "large" if is_large else "small", colour, *kinds})


@solves("identify-shape", goal=r"Click the button that best describes the figure below\.")
def identify(device: Device, _: Values) -> None:
    area = device.area()
    paper = Box(area.box.x, area.box.y, area.box.width, area.by_id("area-buttons").box.y - area.box.y)
    if letters := [text for text in area.texts() if len(text) == 1]:
        device.tap(button("Number" if letters[0].isdigit() else "Letter"))
    else:
        picture = device.picture()
        device.tap(button(figure_in(picture, box_around(pixels(picture, paper, is_ink))).capitalize()))


@solves("count-sides", goal=r"Press the button that correctly denotes how many sides the shape has\.")
def sides(device: Device, _: Values) -> None:
    canvas = device.area().by_id("c").box
    outline = [complex(*point) - complex(*canvas.centre) for point in pixels(device.picture(), canvas, is_dark)]
    radius = fmean(map(abs, outline))

    def swing(count: int) -> float:
        """How strongly the distance from the centre rises and falls so many times in one turn."""
        return abs(sum((abs(point) - radius) * cmath.rect(1, count * cmath.phase(point)) for point in outline))

    device.tap(button(str(max(range(3, 8), key=swing))))


@solves("visual-addition", goal=r"Type the total number of blocks into the textbox and press Submit\.")
def blocks(device: Device, _: Values) -> None:
    area = device.area().box
    blue = pixels(device.picture(), area, lambda colour: colour[2] - colour[0] > 80)
    device.set({"id": "math-answer"}, sum(len(blob) > 100 for blob in blobs(blue)))
    device.submit()
