"""The element tree, as the API lists it."""

from dataclasses import dataclass, field

from fleet import Json

Point = tuple[float, float]
# Pixels of the screen in one pixel of a page.
SCALE = 2


@dataclass(frozen=True)
class Box:
    x: int
    y: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def bottom(self) -> int:
        return self.y + self.height

    @property
    def centre(self) -> Point:
        return self.at(0.5, 0.5)

    def at(self, across: float, down: float) -> Point:
        return self.x + across * self.width, self.y + down * self.height

    def spans(self, other: "Box") -> bool:
        """Whether the other's rows are all among this one's, and no edge has cut any off."""
        return self.y < other.y and other.bottom < self.bottom


@dataclass(frozen=True)
class Element:
    role: str
    id: str
    text: str
    value: str
    clickable: bool
    box: Box
    # It names this very element in an action.
    target: Json
    children: list["Element"] = field(default_factory=list)

    def all(self, role: str | None = None) -> list["Element"]:
        """What it holds at any depth, in the order of the tree."""
        inside = [it for child in self.children for it in (child, *child.all())]
        return [it for it in inside if role in (None, it.role)]

    def by_id(self, id: str) -> "Element":
        if not (found := [it for it in self.all() if it.id == id]):
            raise LookupError(f"no element has the id {id}")
        return found[0]

    def clickables(self) -> list["Element"]:
        return [it for it in self.all() if it.clickable]

    def texts(self) -> list[str]:
        return [it.text for it in self.all() if it.text and not it.children]


def tree_of(listing: Json) -> Element:
    root = Element("screen", "", "", "", False, Box(0, 0, **listing["screen"]), {})
    by_number: dict[int | None, Element] = {None: root}
    for item in listing["items"]:
        target = {"element": item["number"], "observation_id": listing["observation_id"]}
        fields = {name: item[name] for name in ("role", "id", "text", "value", "clickable")}
        element = Element(**fields, box=Box(**item["bounds"]), target=target)
        by_number[item["number"]] = element
        by_number[item["parent"]].children.append(element)
    return root
