"""Finds colours, dots and figures in a screenshot."""

import math
from collections.abc import Callable
from statistics import fmean

from PIL import ImageColor
from PIL.Image import Image

from .screen import Box, Point

Colour = tuple[int, ...]
Pixels = set[tuple[int, int]]
WHITE = (255, 255, 255)


def colour_at(picture: Image, point: Point) -> Colour:
    colour = picture.getpixel((int(point[0]), int(point[1])))
    assert isinstance(colour, tuple)
    return colour


def is_ink(colour: Colour) -> bool:
    return math.dist(colour, WHITE) > 100


def is_dark(colour: Colour) -> bool:
    return max(colour) < 130


def like(name: str) -> Callable[[Colour], bool]:
    wanted = ImageColor.getrgb(name)
    return lambda colour: math.dist(colour, wanted) < 60


def pixels(picture: Image, box: Box, wanted: Callable[[Colour], bool]) -> Pixels:
    places = ((x, y) for y in range(box.y, box.bottom) for x in range(box.x, box.right))
    return {place for place in places if wanted(colour_at(picture, place))}


def box_around(ink: Pixels) -> Box:
    xs, ys = [x for x, _ in ink], [y for _, y in ink]
    return Box(min(xs), min(ys), max(xs) - min(xs) + 1, max(ys) - min(ys) + 1)


def blobs(ink: Pixels) -> list[Pixels]:
    """The connected parts, from left to right."""
    left, found = set(ink), []
    while left:
        edge, blob = {min(left)}, set()
        while edge:
            blob |= edge
            left -= edge
            edge = {near for x, y in edge for near in ((x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1))} & left
        found.append(blob)
    return found


def dots(ink: Pixels) -> list[Point]:
    """The centres of what is thicker than a line."""
    square = [(dx, dy) for dx in range(-4, 5) for dy in range(-4, 5)]
    cores = {(x, y) for x, y in ink if all((x + dx, y + dy) in ink for dx, dy in square)}
    return [(fmean(x for x, _ in blob) + 0.5, fmean(y for _, y in blob) + 0.5) for blob in blobs(cores)]


def figure_in(picture: Image, box: Box) -> str:
    """Tells the figure that fills a box by its corners."""
    if is_ink(colour_at(picture, box.at(0.07, 0.07))):
        return "rectangle"
    return "triangle" if is_ink(colour_at(picture, box.at(0.1, 0.93))) else "circle"
