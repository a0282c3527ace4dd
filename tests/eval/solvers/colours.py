"""Matches colours."""

import math
from collections import Counter

from PIL import ImageColor

from .device import Device
from .pixels import Colour, colour_at
from .registry import Values, solves

# The goal's own background and letters.
YELLOW, BLACK = (255, 255, 0), (0, 0, 0)


@solves("click-color", goal=r"Click on the (?P<colour>\w+) colored box\.")
def coloured_box(device: Device, goal: Values) -> None:
    boxes, picture = device.area().clickables(), device.picture()
    wanted = ImageColor.getrgb(goal["colour"])
    device.tap(min(boxes, key=lambda it: math.dist(colour_at(picture, it.box.centre), wanted)))


@solves("click-shades", goal=r"Select all the shades of (?P<colour>\w+) and press Submit\.")
def shades(device: Device, goal: Values) -> None:
    swatches, picture = [it for it in device.area().clickables() if it.role != "button"], device.picture()
    for swatch in swatches:
        colour = colour_at(picture, swatch.box.centre)
        if ("red", "green", "blue")[colour.index(max(colour))] == goal["colour"]:
            device.tap(swatch.box.centre)
    device.submit()


@solves("use-colorwheel", goal=r"Select (?P<colour>\w+) with the color picker and hit Submit\.")
def named_colour(device: Device, goal: Values) -> None:
    enter(device, ImageColor.getrgb(goal["colour"]))


@solves("use-colorwheel-2", goal=r"Select the following color with the color picker and hit Submit\.")
def shown_colour(device: Device, _: Values) -> None:
    goal, picture = device.look().by_id("query").box, device.picture()
    seen = Counter(colour_at(picture, (x, y)) for x in range(goal.x, goal.right) for y in range(goal.y, goal.bottom))
    enter(device, next(colour for colour, _ in seen.most_common() if colour not in (YELLOW, BLACK)))


def enter(device: Device, colour: Colour) -> None:
    device.set({"id": "col"}, bytes(colour).hex().upper())
    # The picker lies over the button until something else is tapped.
    device.tap({"id": "query"})
    device.submit()
