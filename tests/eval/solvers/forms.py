"""Fills in fields whose values must be worked out, and controls that `set` does not know."""

import re
from dataclasses import replace
from datetime import datetime

from .device import Device, Stuck, button
from .registry import Values, solves
from .screen import Box, Element

MOVIES = r"Search for (?P<genre>\w+) movies directed by (?P<director>.+) from year (?P<year>\d+)\."
CAPTIONS = {"genre": "Genre", "director": "Director", "year": "Year|Date"}
EVENT = r'Create a (?P<length>[\d.]+) (?P<unit>\w+) event named "(?P<name>\w+)", between (?P<start>\w+) and \w+\.'
# In half hours.
WINDOW = 8
SLOTS_IN_A_NOTCH = 6
# Beside a scroll bar, the page wraps its slots an hour below their events. So slots are pressed this far across,
# where neither an hour's label nor an event can cover them.
GAP = 0.265


@solves("enter-text-2", goal=r'Type "(?P<text>.+)" in all (?P<case>\w+) case letters .+')
def letter_case(device: Device, goal: Values) -> None:
    device.set({"role": "textbox"}, goal["text"].upper() if goal["case"] == "upper" else goal["text"].lower())
    device.submit()


@solves("enter-time", goal=r"Enter (?P<time>.+) as the time and press submit\.")
def time_of_day(device: Device, goal: Values) -> None:
    device.set({"id": "tt"}, f"{datetime.strptime(goal['time'], '%I:%M %p'):%H:%M}")
    device.submit()


@solves("multi-layouts", goal=MOVIES)
def any_layout(device: Device, goal: Values) -> None:
    # A caption may stand before its field or after it, but both come in the same order.
    texts = device.area().texts()
    names = [name for text in texts for name, caption in CAPTIONS.items() if re.search(caption, text)]
    for index, name in enumerate(names):
        device.set({"role": "textbox", "index": index}, goal[name])
    device.tap({"text": "^(Submit|Search|Go!)$", "match": "regex", "within": {"id": "area"}})


@solves("use-spinner", goal=r"Select (?P<number>-?\d+) with the spinner and hit Submit\.")
def spinner(device: Device, goal: Values) -> None:
    device.tap({"id": "spinner", "point": "30%, 50%"})
    step(device, int(goal["number"]))
    device.submit()


@solves("use-slider", goal=r"Select (?P<number>-?\d+) with the slider and hit Submit\.")
def slider(device: Device, goal: Values) -> None:
    slide(device, int(goal["number"]))
    device.submit()


@solves("use-slider-2", goal=r"Set the sliders to the combination \[(?P<numbers>.+)\] and submit\.")
def sliders(device: Device, goal: Values) -> None:
    for place, number in enumerate(goal["numbers"].split(","), start=1):
        slide(device, int(number), suffix=f"-{place}")
    device.submit()


@solves("form-sequence", goal=r"Select (?P<number>-?\d+) with the slider, click the (?P<box>\d)\w+ checkbox, .+")
def slider_and_box(device: Device, goal: Values) -> None:
    slide(device, int(goal["number"]))
    device.set({"id": f"checkbox-{goal['box']}"}, "true")
    device.submit()


def slide(device: Device, number: int, suffix: str = "") -> None:
    """The tree shows no slider, so a tap gives it the focus and keys move it."""
    device.tap({"id": f"slider{suffix}"})
    step(device, number - int(device.area().by_id(f"val{suffix}").text))


def step(device: Device, change: int) -> None:
    device.press("up" if change > 0 else "down", times=abs(change))


@solves("daily-calendar", goal=EVENT, precise=True)
def event(device: Device, goal: Values) -> None:
    length = round(float(goal["length"]) / (30 if goal["unit"] == "mins" else 0.5))
    first = 2 * datetime.strptime(goal["start"], "%I%p").hour
    for notches in (first // SLOTS_IN_A_NOTCH, 1, 1):
        device.act("scroll", amount=notches, within={"id": "area"})
        free = free_slots(device.area())
        for start in range(first, first + WINDOW - length + 1):
            if all(slot in free for slot in range(start, start + length)):
                device.drag(free[start].at(GAP, 0.3), free[start + length - 1].at(GAP, 0.7))
                # The drag ends only with a release on the event itself.
                device.tap({"id": "newEvent"})
                device.set({"id": "event-name"}, goal["name"])
                device.reach(button("Create"), within="area")
                return
    raise Stuck("no free time showed")


def free_slots(calendar: Element) -> dict[int, Box]:
    events = [it.box for it in calendar.all() if it.id.startswith("randomEvent")]
    slots = {int(it.id.removeprefix("hh-")): it.box for it in calendar.all() if it.id.startswith("hh-")}
    drawn = {number: replace(slot, y=slot.y - 2 * slot.height) for number, slot in slots.items()}
    return {
        number: slot
        for number, slot in slots.items()
        if calendar.box.spans(slot)
        and drawn[number].bottom > calendar.box.y + 10
        and not any(event.y < drawn[number].centre[1] < event.bottom for event in events)
    }
