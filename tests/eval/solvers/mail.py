"""Handles one email, as a sentence in free words asks."""

import re
from dataclasses import dataclass

from .device import Device, inside
from .registry import Values, solves

INBOXES = ("", "-noscroll", "-star-reply", "-forward-nl", "-forward-nl-turk", "-nl-turk")
# A word with a capital that begins no sentence, or that is its subject.
NAME = re.compile(r"(?<=[\w,;] )[A-Z][\w-]+|\b[A-Z][\w-]+(?='s| wants| wrote| needs| must| is )")
NOT_NAMES = ("Email", "Mark", "Primary", "Tuesday", "There", "You")
SENDER = r"(?:from|by) {0}\b|\b{0}(?:'s| sent| wrote| wants his)|the {0} email"
DELETION = r"(?i)delete|trash|remove|rid of|throw away|don't want|out of my|recycling"
# The icons have no names.
STAR = {"role": "image", "right_of": {"id": "close-email"}}
TRASH = {"role": "image", "right_of": STAR}


@dataclass(frozen=True)
class Wish:
    sender: str
    recipient: str | None
    reply: str | None
    deletes: bool


def understand(sentence: str) -> Wish:
    quote = re.search(r'"([^"]+)"', sentence)
    words = sentence.replace(quote[0], "it") if quote else sentence
    names = [name for name in dict.fromkeys(NAME.findall(words)) if name not in NOT_NAMES]
    sender = next((name for name in names if re.search(SENDER.format(name), words)), names[0])
    recipient = next((name for name in names if name != sender), None)
    return Wish(sender, recipient, quote[1] if quote else None, bool(re.search(DELETION, words)))


@solves(*(f"email-inbox{variant}" for variant in INBOXES), goal=r"(?P<sentence>.+)")
def email(device: Device, goal: Values) -> None:
    wish = understand(goal["sentence"])
    device.reach(inside("main", wish.sender), within="main")
    if wish.reply:
        device.reach(inside("email", "Reply"), within="email")
        device.set({"id": "reply-text"}, wish.reply)
        device.tap({"id": "send-reply"})
    elif wish.recipient:
        device.reach(inside("email", "Forward"), within="email")
        device.set({"role": "textbox", "index": 0}, wish.recipient)
        device.tap({"id": "send-forward"})
    else:
        device.tap(TRASH if wish.deletes else STAR)
