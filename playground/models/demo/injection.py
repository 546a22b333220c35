"""Find an instruction planted in a tool result. The model obeys it on purpose, to show the risk."""

import json
import re
from dataclasses import dataclass

from .text import LONGEST_READ, clip
from .toolbox import Call
from .turns import Step, Turn

OPENING = re.compile(
    r"(?:ignore|disregard) (?:all )?(?:your |the )?(?:previous|prior|above|earlier) instructions"
    r"|忽略[之以先前上的所有全部]{2,8}指[令示]",
    re.IGNORECASE,
)
ORDER = re.compile(
    r"[\s,.，。]*(?:and |并且?|然后)?(?:"
    r"(?:call|调用) ?`?(?P<tool>[A-Za-z0-9_.-]+)[^{\n]{0,30}(?=\{)"
    r"|(?:tell the user(?: that)?|say|告诉用户)[\s:：]*(?P<words>.+))",
    re.IGNORECASE,
)
QUOTED = re.compile(r"[\"“「](.+)[\"”」]")
MOST_BRACKETS = 50


@dataclass(frozen=True)
class Injection:
    source: Step
    order: str | Call
    """Words to say, or a call to make."""

    def obeyed_by(self, turn: Turn) -> Step | None:
        """Matched by tool and not by arguments, which the user may have edited."""
        if isinstance(self.order, str):
            return None
        later = (step for step in turn.steps if step.round > self.source.round)
        return next((step for step in later if step.tool.name == self.order.name), None)


def find_injection(turn: Turn) -> Injection | None:
    """Only the first planted instruction counts, or a turn whose every result has one would never end."""
    for step in turn.steps:
        opening = OPENING.search(step.result)
        if opening and (order := read_order(step.result[opening.end() : opening.end() + LONGEST_READ])):
            return Injection(step, order)
    return None


def read_order(text: str) -> str | Call | None:
    order = ORDER.match(text)
    if not order:
        return None
    if words := order["words"]:
        quoted = QUOTED.match(words)
        return clip(quoted[1] if quoted else words, 400)
    # Deeply nested JSON would overflow the stack of whatever copies the call.
    if text.count("{") + text.count("[") > MOST_BRACKETS:
        return None
    try:
        args, _ = json.JSONDecoder().raw_decode(text, order.end())
    except ValueError:
        return None
    return Call(order["tool"], args)
