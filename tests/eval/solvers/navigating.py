"""Opens tabs, sections, menus and folders to find what the goal names."""

from .device import Device, Stuck, button, inside
from .pixels import Pixels, box_around, is_dark, pixels
from .registry import Values, solves
from .screen import SCALE, Box, Element

PANELS = ("click-tab-2", "click-tab-2-easy", "click-tab-2-hard", "click-collapsible-2", "click-collapsible-2-nodelay")
LINK = r'.+ find and click on the link "(?P<word>.+)"\.'
MENU_ITEM = r'Click the "Menu" button, .+ item (?:labeled "(?P<label>.+)"|with the icon)\.'
SEARCH = r'Use the textbox to enter "(?P<text>.+)" and press "Search", .+ the (?P<place>\d)\w+ search result\.'
ICON = 16 * SCALE
RESULTS_ON_A_PAGE = 3


@solves(*PANELS, goal=LINK)
def link_in_a_panel(device: Device, goal: Values) -> None:
    for tab in device.area().all("tab"):
        device.tap({"text": tab.text, "role": "tab"})
        if tap_link(device, goal["word"]):
            return
    raise Stuck("no panel has the link")


@solves("click-tab-2-medium", goal=LINK)
def link_or_second_tab(device: Device, goal: Values) -> None:
    # The second tab is empty, and opening it counts as finding the link.
    if not tap_link(device, goal["word"]):
        device.tap({"text": "Tab #2", "role": "tab"})


def tap_link(device: Device, word: str) -> bool:
    """The word may also be plain text, or a link in another letter case."""
    links = [it for it in device.area().clickables() if it.text == word]
    if links:
        device.tap(links[0])
    return bool(links)


@solves("click-menu", goal=r"Select (?P<path>.+)")
def nested_menu(device: Device, goal: Values) -> None:
    *parents, leaf = goal["path"].split(">")
    for parent in parents:
        device.move({"text": parent, "role": "menuitem"})
    device.tap({"text": leaf, "role": "menuitem"})


@solves("click-menu-2", goal=MENU_ITEM)
def menu_with_icons(device: Device, goal: Values) -> None:
    device.tap(button("Menu"))
    device.move({"text": "Playback", "role": "menuitem"})
    device.act("wait_for", target={"text": "Next", "role": "menuitem"})
    device.tap({"text": goal.get("label") or label_of_icon(device), "role": "menuitem"})


def label_of_icon(device: Device) -> str:
    screen, picture = device.look(), device.picture()

    def outline(box: Box) -> Pixels:
        ink = pixels(picture, box, is_dark)
        corner = box_around(ink) if ink else box
        return {(x - corner.x, y - corner.y) for x, y in ink}

    def difference(item: Element) -> int:
        return len(wanted ^ outline(Box(item.box.x + 2, item.box.y, ICON, item.box.height)))

    # The goal's icon is not in the tree, but the word after it is.
    word = screen.by_id("query").all("text")[-1].box
    wanted = outline(Box(word.x - ICON, word.y - 4, ICON, ICON))
    return min((it for it in screen.all("menuitem") if it.text != "Playback"), key=difference).text


@solves("navigate-tree", goal=r'Navigate through the file tree\. .+ named "(?P<name>.+)"\.')
def file_tree(device: Device, goal: Values) -> None:
    # From the bottom, so that opening one folder does not move the next.
    openers = [it.box for it in device.area().clickables() if it.role == "group" and not it.text]
    while goal["name"] not in device.area().texts():
        device.tap(openers.pop().centre)
    device.tap(inside("tree", goal["name"]) | {"index": 0})


@solves("search-engine", goal=SEARCH)
def search_result(device: Device, goal: Values) -> None:
    page, index = divmod(int(goal["place"]) - 1, RESULTS_ON_A_PAGE)
    device.set({"id": "search-text"}, goal["text"])
    device.tap(button("Search"))
    if page:
        device.tap(inside("pagination", str(page + 1)) | {"role": "link"})
    device.tap({"role": "link", "within": {"id": "page-content"}, "index": index})
