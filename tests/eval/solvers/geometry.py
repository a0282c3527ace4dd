"""Places a point in a drawing. Points are complex numbers here."""

import cmath
import math
from collections.abc import Callable

from .device import Device
from .pixels import box_around, dots, is_dark, is_ink, like, pixels
from .registry import Values, solves
from .screen import SCALE, Box

# The pages draw a point this far from the tap that makes it.
SHIFT = (2 + 2j) * SCALE
SHORTEST_ARM = 15 * SCALE


@solves("circle-center", goal=r"Find and click on the center of the circle, .+", precise=True)
def centre(device: Device, _: Values) -> None:
    paper = paper_of(device)
    middle = complex(*box_around(pixels(device.picture(), paper, is_dark)).centre)
    place(device, paper, lambda point: abs(point - middle))


@solves("find-midpoint", goal=r"Find and click on the shortest mid-point .+", precise=True)
def midpoint(device: Device, _: Values) -> None:
    paper = paper_of(device)
    one, other = dots_of(device, paper)
    place(device, paper, lambda point: abs(point - (one + other) / 2))


@solves("bisect-angle", goal=r"Create a line that bisects the angle .+", precise=True)
def bisector(device: Device, _: Values) -> None:
    paper = paper_of(device)
    vertex, *ends = dots_of(device, paper)
    way = sum((end - vertex) / abs(end - vertex) for end in ends)
    place(device, paper, lambda point: angle(point - vertex, way))


@solves("right-angle", goal=r"Add a third point to create a right angle, .+", precise=True)
def right_angle(device: Device, _: Values) -> None:
    paper = paper_of(device)
    vertex, end = dots_of(device, paper)
    place(device, paper, lambda point: abs(angle(point - vertex, end - vertex) - cmath.pi / 2))


def angle(arm: complex, way: complex) -> float:
    return abs(cmath.phase(arm / way)) if abs(arm) > SHORTEST_ARM else cmath.pi


def paper_of(device: Device) -> Box:
    """The button hides the drawing's lower edge."""
    area = device.area()
    paper = area.by_id("svg-grid").box
    return Box(paper.x, paper.y, paper.width, area.by_id("subbtn").box.y - paper.y)


def dots_of(device: Device, paper: Box) -> list[complex]:
    """The blue one first, if there is one. Dots lie on whole pixels of the page."""
    picture = device.picture()
    blue = pixels(picture, paper, like("blue"))
    found = dots(pixels(picture, paper, is_ink))
    found.sort(key=lambda dot: min((math.dist(dot, pixel) for pixel in blue), default=0))
    return [complex(round(x / SCALE), round(y / SCALE)) * SCALE for x, y in found]


def place(device: Device, paper: Box, error: Callable[[complex], float]) -> None:
    taps = (complex(x, y) for x in range(paper.x, paper.right, SCALE) for y in range(paper.y, paper.bottom, SCALE))
    best = min(taps, key=lambda tap: error(tap + SHIFT))
    device.tap((best.real, best.imag))
    device.submit()
