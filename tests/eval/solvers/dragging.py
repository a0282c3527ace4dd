"""Drags things to other places."""

from .device import Device, inside
from .pixels import blobs, box_around, colour_at, figure_in, is_dark, like, pixels
from .registry import Values, solves
from .screen import SCALE, Box

DIRECTIONS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
# How far to drag, in pixels of the page, to bring each side of the cube to the front from where it starts.
CUBE_TURNS = {"1": (0, -108), "2": (-114, -37), "3": (-37, -37), "4": (36, -37), "5": (113, -37), "6": (0, 41)}


@solves("drag-circle", "drag-single-shape", goal=r"Drag the \w+ (?P<way>\w+) then press Submit\.", precise=True)
def nudge(device: Device, goal: Values) -> None:
    figure = device.area().all("image")[0]
    (x, y), (dx, dy) = figure.box.centre, DIRECTIONS[goal["way"]]
    device.drag(figure, (x + 30 * dx, y + 30 * dy))
    device.submit()


@solves("resize-textarea", goal=r"Resize the textarea so that the (?P<side>\w+) is (?P<change>\w+) than .+")
def resize(device: Device, goal: Values) -> None:
    field = device.area().by_id("tt").box
    x, y = field.right - 12, field.bottom - 12
    change = 40 if goal["change"] == "larger" else -40
    device.drag((x, y), (x + change, y) if goal["side"] == "width" else (x, y + change))
    device.submit()


@solves("drag-items", goal=r"Drag (?P<name>.+?) (?P<place>(?:to the|up by|down by) .+)\.", precise=True)
def item_of_a_list(device: Device, goal: Values) -> None:
    names = device.area().texts()
    now, place = names.index(goal["name"]), goal["place"].removeprefix("to the ")
    named = {"top": 0, "bottom": len(names) - 1, "up": now - 1, "down": now + 1}
    rearrange(device, now, int(place[0]) - 1 if place[0].isdigit() else named[place.split()[0]])


@solves("drag-items-grid", goal=r"Drag (?P<name>.+?) (?P<place>(?:to the|\w+ by) .+)\.", precise=True)
def item_of_a_grid(device: Device, goal: Values) -> None:
    now, words = device.area().texts().index(goal["name"]), goal["place"].split()
    if words[0] in DIRECTIONS:
        dx, dy = DIRECTIONS[words[0]]
        rearrange(device, now, now + dx + 3 * dy)
    else:
        row, column = ("top", "center", "bottom").index(words[2]), ("left", "center", "right").index(words[-1])
        rearrange(device, now, 3 * row + column)


@solves("drag-sort-numbers", goal=r"Sort the numbers in increasing order, .+", precise=True)
def sort(device: Device, _: Values) -> None:
    for place in range(3):
        numbers = [int(text) for text in device.area().by_id("sortable").texts()]
        if (now := numbers.index(min(numbers[place:]), place)) != place:
            rearrange(device, now, place)
    device.submit()


def rearrange(device: Device, now: int, wanted: int) -> None:
    """An item gives way only once the pointer has passed its middle."""
    items = device.area().all("listitem")
    start, end = items[now].box, items[wanted].box
    point = f"{75 if end.x > start.x else 25}%, {75 if end.y > start.y else 25}%"
    device.drag(items[now], {"role": "listitem", "index": wanted, "point": point}, duration_ms=800)


@solves("drag-shapes", "drag-shapes-2", goal=r"Drag all (?P<kind>\w+?)(?:s| shapes) into the .+", precise=True)
def into_boxes(device: Device, goal: Values) -> None:
    """What the goal names goes into the first box, and the rest into the second if there is one."""
    area, picture = device.area(), device.picture()
    above_button = Box(0, area.box.y, area.box.width, area.by_id("subbtn").box.y - area.box.y)
    outlines = [box_around(blob) for blob in blobs(pixels(picture, above_button, is_dark))]
    boxes = [box for box in outlines if box.width > 60 * SCALE]
    for figure in (it.box for it in area.all("image")):
        if goal["kind"] in ("rectangle", "circle", "triangle"):
            is_named = figure_in(picture, figure) == goal["kind"]
        else:
            is_named = like(goal["kind"])(colour_at(picture, figure.centre))
        for box in boxes[:1] if is_named else boxes[1:]:
            device.drag(figure.centre, box.centre)
    device.submit()


@solves("drag-cube", goal=r'Move the cube around so that "(?P<side>\d)" is .+', precise=True)
def turn_cube(device: Device, goal: Values) -> None:
    _, y = device.area().by_id("wrapper").box.centre
    dx, dy = CUBE_TURNS[goal["side"]]
    x = 150 * SCALE if dx < 0 else 10 * SCALE
    # The page takes a move that comes right before a press for a part of the drag.
    device.move((x, y))
    device.drag((x, y), (x + dx * SCALE, y + dy * SCALE), duration_ms=1500)
    device.move(inside("wrapper", "Submit"))
    device.submit()


@solves("draw-line", goal=r"Draw a (?P<way>\w+) line that runs through the dot, .+", precise=True)
def line(device: Device, goal: Values) -> None:
    paper = device.area().all("image")[0].box
    x, y = box_around(pixels(device.picture(), paper, like("purple"))).centre
    if goal["way"] == "horizontal":
        device.drag((paper.x + 8, y), (paper.right - 8, y), duration_ms=1200)
    else:
        device.drag((x, paper.y + 8), (x, paper.bottom - 8), duration_ms=1000)
    device.submit()
