"""Picks dates from a calendar, and the best of several tickets."""

import re
from datetime import datetime

from .device import Device, button, inside
from .registry import Values, solves
from .screen import Element

DATES = ("choose-date", "choose-date-easy", "choose-date-medium", "choose-date-nodelay")
FLIGHT = r"Book the (?P<best>\w+) one-way flight from: (?P<origin>.+) to: (?P<destination>.+) on (?P<date>[\d/]+)\."


@solves(*DATES, goal=r"Select (?P<date>[\d/]+) as the date and hit submit\.")
def date(device: Device, goal: Values) -> None:
    pick_date(device, goal["date"])
    device.submit()


def pick_date(device: Device, text: str) -> None:
    wanted = datetime.strptime(text, "%m/%d/%Y")
    device.tap({"id": "datepicker"})
    title = device.until("the calendar", lambda screen: [it for it in screen.all() if "\xa0" in it.text])[0].text
    shown = datetime.strptime(title, "%B %Y")
    months = 12 * (wanted.year - shown.year) + wanted.month - shown.month
    device.press("page_down" if months > 0 else "page_up", times=abs(months))
    device.tap(inside("ui-datepicker-div", str(wanted.day)) | {"role": "link"})


@solves("buy-ticket", goal=r"Buy the ticket with the (?P<best>.+)\.")
def ticket(device: Device, goal: Values) -> None:
    device.tap(button(best_of(offers_in(device.area()), goal["best"])))


@solves("book-flight", "book-flight-nodelay", goal=FLIGHT)
def flight(device: Device, goal: Values) -> None:
    for field, place in (("flight-from", goal["origin"]), ("flight-to", goal["destination"])):
        # An airport's code is also a part of many towns' names.
        typed = f"({place})" if re.fullmatch("[A-Z]{3}", place) else place
        device.act("input_text", target={"id": field}, text=typed)
        device.tap({"text": typed, "match": "contains", "within": {"role": "list"}, "index": 0})
    pick_date(device, goal["date"])
    device.reach(button("Search"), within="area")

    device.act("scroll", direction="up", within={"id": "area"})
    offers: dict[str, int] = {}
    for view in device.views("area"):
        offers |= offers_in(view)
    device.reach(button(best_of(offers, goal["best"])), within="area", direction="up")


def offers_in(view: Element) -> dict[str, int]:
    """The minutes of each offer, by the label of the button that follows them."""
    offers, minutes = {}, None
    for text in view.texts():
        if duration := re.fullmatch(r"(\d+)h (\d+)m", text):
            minutes = 60 * int(duration[1]) + int(duration[2])
        elif "$" in text and minutes is not None:
            offers[text], minutes = minutes, None
    return offers


def best_of(offers: dict[str, int], wish: str) -> str:
    pick = min if wish.startswith(("cheapest", "shortest")) else max
    by_time = wish.startswith(("shortest", "longest"))
    return pick(offers, key=lambda label: offers[label] if by_time else int(label.partition("$")[2]))
