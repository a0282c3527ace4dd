"""Acts on the items of lists that scroll, whose buttons are unnamed icons."""

from collections.abc import Iterator

from .device import Device, Stuck, button, inside
from .registry import Values, solves
from .screen import Element

ICONS = ("Reply", "Retweet", "Like", "Share")
MORE = 3
POSTS = r'Click the "(?P<icon>\w+)" button on (?:all|(?P<count>\d+)) posts? by (?P<user>\S+) and then click Submit\.'


def icons_of_posts(device: Device, user: str) -> Iterator[list[Element]]:
    """Each post of a user once, while it is in view."""
    seen = set()
    for view in device.views("area"):
        for post in view.children:
            texts, icons = tuple(post.texts()), post.all("image")
            if user in texts and icons and view.box.spans(icons[0].box) and texts not in seen:
                seen.add(texts)
                yield icons


def press(device: Device, icon: Element) -> None:
    """Under the pointer an icon loads another picture, and takes no tap until that has come."""
    device.move(icon.box.centre)
    device.tap(icon.box.centre)


@solves("social-media", goal=r'For the user (?P<user>\S+), click on the "(?P<label>.+)" button\.')
def one_post(device: Device, goal: Values) -> None:
    icons = next(icons_of_posts(device, goal["user"]))
    if goal["label"] in ICONS:
        press(device, icons[ICONS.index(goal["label"])])
    else:
        press(device, icons[MORE])
        device.reach({"text": goal["label"], "match": "contains", "role": "listitem"}, within="area")


@solves("social-media-all", "social-media-some", goal=POSTS)
def many_posts(device: Device, goal: Values) -> None:
    for count, icons in enumerate(icons_of_posts(device, goal["user"]), start=1):
        press(device, icons[ICONS.index(goal["icon"])])
        if str(count) == goal.get("count"):
            break
    device.reach(button("Submit"), within="area")


@solves("order-food", goal=r"Order (?:one of each item: (?P<names>.+)|(?P<count>\d) items that are (?P<kind>.+))")
def order(device: Device, goal: Values) -> None:
    # A dish is found by its name, or by the picture of its kind.
    wanted = {name.strip() for name in goal["names"].split(",")} if "names" in goal else {goal["kind"]}
    for view in device.views("area"):
        for dish in (dish for course in view.children for dish in course.children):
            found = wanted & {text.strip() for text in dish.texts()}
            plus = [it.box for it in dish.clickables() if it.text == "+" and view.box.spans(it.box)]
            if found and plus:
                wanted -= found
                for _ in range(int(goal.get("count", 1))):
                    device.tap(plus[0].centre)
        if not wanted:
            device.reach(inside("area", "Order!"), within="area")
            return
    raise Stuck(f"the menu has no {wanted}")
