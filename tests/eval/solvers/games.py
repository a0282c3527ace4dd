"""Plays games in which each move depends on the page's last answer."""

import math
from collections import Counter
from functools import cache
from statistics import fmean

from .device import Device, Stuck, button
from .pixels import is_ink, pixels
from .registry import Values, solves
from .screen import SCALE, Box, Point

MOST_TRIES = 40
LINES = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))
# Each word holds below this distance, in pixels of the page.
WARMTHS = {"HOT": 5, "WARM": 10, "COLD": 40, "ICE COLD": math.inf}
NUMBER = r"Generate an? (?:number (?P<side>less|greater) than (?P<limit>\d+)|(?P<parity>odd|even) number), .+"


@solves("ascending-numbers", goal=r"Click on the numbers in ascending order\.")
def ascending(device: Device, _: Values) -> None:
    # The first tap hides the other numbers.
    for number in sorted(device.area().clickables(), key=lambda it: it.text):
        device.tap(number.box.centre)


@solves("guess-number", goal=r"Guess the number between 0-9 .+")
def guess(device: Device, _: Values) -> None:
    low, high = 0, 9
    while low <= high:
        middle = (low + high) // 2
        device.set({"id": "tt"}, middle)
        device.submit()
        answer = " ".join(device.area().by_id("feedback").texts())
        if "Correct" in answer:
            return
        low, high = (middle + 1, high) if "higher" in answer else (low, middle - 1)
    raise Stuck("the answers contradict each other")


@solves("generate-number", goal=NUMBER)
def generate(device: Device, goal: Values) -> None:
    for _ in range(MOST_TRIES):
        device.tap(button("Generate"))
        if fits(int(device.area().by_id("display-number").text), goal):
            device.submit()
            return
    raise Stuck("no number fitted")


def fits(number: int, goal: Values) -> bool:
    if "parity" in goal:
        return number % 2 == (goal["parity"] == "odd")
    return number < int(goal["limit"]) if goal["side"] == "less" else number > int(goal["limit"])


@solves("hot-cold", goal=r"Find and click on the HOT area\.", precise=True)
def hot_spot(device: Device, _: Values) -> None:
    field = device.area().by_id("touch-area").box
    xs, ys = range(field.x + 2, field.right - 2, SCALE), range(field.y + 2, field.bottom - 2, SCALE)
    possible: list[Point] = [(x, y) for x in xs for y in ys]
    probes = possible[::41]
    for _try in range(MOST_TRIES):
        sample = possible[:: len(possible) // 150 + 1]
        probe = min([*sample, *probes], key=lambda it: worst_remainder(it, sample))
        device.move(probe)
        answer = device.area().by_id("signal").text
        if answer == "HOT":
            device.tap(probe)
            return
        possible = [spot for spot in possible if warmth(probe, spot) == answer]
    raise Stuck("no place was hot")


def warmth(probe: Point, spot: Point) -> str:
    return next(word for word, reach in WARMTHS.items() if math.dist(probe, spot) < reach * SCALE)


def worst_remainder(probe: Point, spots: list[Point]) -> int:
    answers = Counter(warmth(probe, spot) for spot in spots)
    return max((count for word, count in answers.items() if word != "HOT"), default=0)


@solves("tic-tac-toe", goal=r"Playing as 'X', win a game of tic-tac-toe\.")
def tic_tac_toe(device: Device, _: Values) -> None:
    cells = [it.box for it in device.area().clickables()]
    board = " " * 9
    while not has_won(board, "X"):
        picture = device.picture()
        for place in free(board):
            cell = cells[place]
            if pixels(picture, Box(cell.x + 10, cell.y + 10, cell.width - 20, cell.height - 20), is_ink):
                board = marked(board, place, "O")
        if has_won(board, "O") or not free(board):
            raise Stuck("the game was not won")
        best = max(free(board), key=lambda place: chance(marked(board, place, "X")))
        device.tap({"id": f"ttt-{best}"})
        board = marked(board, best, "X")


@cache
def chance(board: str) -> float:
    """Of a win for X, which has just moved. About half of O's moves are careless."""
    if has_won(board, "X") or not free(board):
        return has_won(board, "X")
    after = {place: best_chance(marked(board, place, "O")) for place in free(board)}
    wins, blocks = ([place for place in after if has_won(marked(board, place, mark), mark)] for mark in "OX")
    return fmean([fmean(after.values()), fmean(after[place] for place in wins or blocks or after)])


def best_chance(board: str) -> float:
    return 0 if has_won(board, "O") else max((chance(marked(board, place, "X")) for place in free(board)), default=0)


def free(board: str) -> list[int]:
    return [place for place, mark in enumerate(board) if mark == " "]


def marked(board: str, place: int, mark: str) -> str:
    return board[:place] + mark + board[place + 1 :]


def has_won(board: str, mark: str) -> bool:
    return any(all(board[place] == mark for place in line) for line in LINES)
