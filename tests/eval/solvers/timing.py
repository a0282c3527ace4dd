"""Acts at the right moment."""

import time
from itertools import groupby

from .device import Device, Stuck, button
from .pixels import colour_at
from .registry import Values, solves

MARKET_S = 10
LIGHTS_S = 3.6
THUMBNAIL = 160


@solves("button-delay", goal=r"Click button ONE, wait (?P<seconds>\d) seconds, then click button TWO\.")
def delay(device: Device, goal: Values) -> None:
    # Each tap is sent on a screen that has just been looked at, so both take about as long to arrive.
    device.move(button("ONE"))
    due = time.monotonic() + int(goal["seconds"])
    device.tap(button("ONE"))
    time.sleep(max(0, due - time.monotonic()))
    device.tap(button("TWO"))


@solves("stock-market", goal=r"Buy \w+ stock when the price is less than \$(?P<limit>[\d.]+)\.")
def buy_low(device: Device, goal: Values) -> None:
    closing = time.monotonic() + MARKET_S
    while (left_s := closing - time.monotonic()) > 0:
        area = device.area()
        prices = [float(text[1:]) for text in area.texts() if text[0] == "$" and text[1].isdigit()]
        # The price moves on while the tap is on its way, so it must be well below while there is time to wait.
        if prices and prices[0] <= float(goal["limit"]) - max(0, left_s - 3) / 2:
            device.tap(area.by_id("buy").box.centre)
            return
    raise Stuck("the price was never seen low enough")


@solves("simon-says", goal=r"Push the buttons in the order displayed\.")
def lights(device: Device, _: Values) -> None:
    end, film = time.monotonic() + LIGHTS_S, []
    while time.monotonic() < end:
        film.append(device.thumbnail(THUMBNAIL))
    screen = device.look()
    shrink = THUMBNAIL / screen.box.width

    lit: list[str | None] = [None] * len(film)
    for light in screen.by_id("area").all("button"):
        x, y = light.box.centre
        brightness = [sum(colour_at(frame, (x * shrink, y * shrink))) for frame in film]
        # The last frame shows every light off.
        lit = [light.id if it > brightness[-1] + 60 else other for it, other in zip(brightness, lit, strict=True)]
    for id, _frames in groupby(lit):
        if id:
            device.tap({"id": id})
