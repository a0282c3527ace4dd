"""Ticks boxes and picks options."""

from .device import Device, button
from .pixels import colour_at, is_dark
from .registry import Values, solves
from .thesaurus import are_similar

ONE_LINE_HEIGHT = 46


@solves("click-checkboxes-large", goal=r"Select (?P<labels>.+) and click Submit\.")
def named_boxes(device: Device, goal: Values) -> None:
    for label in goal["labels"].split(", "):
        device.set({"text": label, "role": "checkbox", "match": "exact"}, "true")
    device.submit()


@solves("click-checkboxes-soft", goal=r"Select words similar to (?P<words>.+) and click Submit\.")
def similar_boxes(device: Device, goal: Values) -> None:
    for box in device.area().all("checkbox"):
        if any(are_similar(box.text, word) for word in goal["words"].split(", ")):
            device.set({"text": box.text, "role": "checkbox"}, "true")
    device.submit()


@solves("number-checkboxes", goal=r'Draw the number "\d" in the checkboxes .+')
def pattern_of_boxes(device: Device, _: Values) -> None:
    area, picture = device.area(), device.picture()
    example = area.all("image")[0].box
    for index in range(len(area.all("checkbox"))):
        row, column = divmod(index, 4)
        if not is_dark(colour_at(picture, example.at((column + 0.6) / 4.3, (row + 0.7) / 7.4))):
            device.tap({"role": "checkbox", "index": index})
    device.submit()


@solves("click-scroll-list", goal=r"Select (?P<labels>.+) from the scroll list and click Submit\.")
def options_of_a_list(device: Device, goal: Values) -> None:
    options = dict.fromkeys(it.text for it in device.area().all("listitem"))
    for _ in range(2):
        device.act("scroll", amount=1, within={"id": "options"})
        options |= dict.fromkeys(it.text for it in device.area().all("listitem"))
    labels = list(options)
    # A label may have commas of its own.
    first, *others = [label for label in labels if f", {label}, " in f", {goal['labels']}, "]

    device.set({"id": "options"}, first)
    # No tap holds a key down, so the keyboard adds the second option.
    for other in others:
        device.press("ctrl+down", times=labels.index(other) - labels.index(first))
        device.press("ctrl+space")
    device.submit()


@solves("click-widget", goal=r'Click on a "(?P<kind>\w+)" widget\.')
def widget(device: Device, goal: Values) -> None:
    if goal["kind"] not in ("text", "textarea"):
        device.tap({"role": goal["kind"], "index": 0, "within": {"id": "area"}})
        return
    fields = device.area().all("textbox")
    device.tap(next(it for it in fields if (it.box.height > ONE_LINE_HEIGHT) == (goal["kind"] == "textarea")))


@solves("odd-or-even", goal=r"Mark the numbers below as odd or even .+")
def parities(device: Device, _: Values) -> None:
    numbers = [int(text) for text in device.area().by_id("numbers").texts() if text not in ("Odd", "Even")]
    for index, number in enumerate(numbers):
        device.tap(button("Odd" if number % 2 else "Even") | {"index": index})
    device.submit()


@solves("find-greatest", goal=r"Find and pick the card with the greatest number, then press submit\.")
def greatest_card(device: Device, _: Values) -> None:
    # The tree tells the numbers of cards that lie face down.
    device.tap(max(device.area().by_id("cardholder").clickables(), key=lambda card: int(card.text)))
    device.submit()
