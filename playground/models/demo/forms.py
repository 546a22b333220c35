"""Fill in a schema, for a request that requires a tool call. `with_structured_output` is one of those."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .memory import facts, statements
from .passages import scores, terms
from .prompt import Prompt
from .question import Request
from .splitting import split
from .summary import summarise_text
from .temperatures import formula, readings
from .text import has
from .toolbox import DESCRIBED_BY, PARAMETER_NAMES, Skill
from .turns import Turn

Schema = dict[str, Any]
CATCH_ALL = r"anything else|\bother(?:wise)?\b|none of|其[他它]"


@dataclass(frozen=True)
class Form:
    request: Request
    turn: Turn
    prompt: Prompt
    reported: Sequence[str] = ()
    """Who has already worked on this question."""

    def fill(self, schema: Schema) -> dict[str, Any]:
        numbers = re.findall(r"-?\d{1,15}(?:\.\d{1,15})?", self.request.text)
        required, filled = schema.get("required") or (), {}
        for name, field in (schema.get("properties") or {}).items():
            field = {**field, **next(iter(field.get("anyOf") or ()), {})}  # an optional value
            value = self.value(name, field, numbers)
            if value or name in required:
                filled[name] = value
        return filled

    def value(self, name: str, field: Schema, numbers: list[str]) -> Any:
        about = f"{name.replace('_', ' ')} {field.get('description', '')}"
        if options := field.get("enum") or ([field["const"]] if "const" in field else []):
            return self.choose(options, about)
        match field.get("type"):
            case "object":
                return self.fill(field)
            case "array":
                return self.items(about, field.get("items") or {})
            case "boolean":
                return bool(terms(about) & terms(self.request.text))
            case "integer" | "number" as kind:
                found = float(numbers.pop(0)) if numbers else 0
                return int(found) if kind == "integer" else found
        return self.text(name)

    def text(self, name: str) -> str:
        """A text field's value, which is empty if the user did not give one."""
        request = self.request
        if stated := facts(request.text).get(name.replace("_", " ")):
            return stated
        known = {"city": request.cities, "day": request.days, "expression": request.calculations}
        for kind, values in known.items():
            if name in PARAMETER_NAMES[kind]:
                return next(iter(values), "")
        if name in PARAMETER_NAMES["query"]:
            return request.query or request.text
        if name == "summary":
            return summarise_text(request.text)
        return request.text if name in ("question", "task", "request", "text", "input") else ""

    def items(self, about: str, item: Schema) -> list[Any]:
        names = list(item.get("properties") or ())
        if has(r"\b(?:facts?|memor)|事实|记忆", about):
            stated = statements(self.request.text).items()
            # A fact's fields are taken to be what it is about, then what it says.
            return [
                dict(zip(names[:2][::-1], pair[::-1], strict=False)) if names else pair[1] for pair in stated
            ]
        if has(r"\b(?:steps?|(?:sub)?tasks?|plan|parts|(?:sub)?questions|queries)\b|步骤|任务|计划", about):
            independent = has(r"independent|parallel|并行|独立", about)
            tasks = split(self.request, independent=independent)
            return [{names[0]: task} if names else task for task in tasks]
        return list(self.request.cities) if has(r"cities|places|城市", about) and not names else []

    def choose(self, options: list[Any], about: str) -> Any:
        """The option described as doing what is needed next, or else in the words of the question."""
        offered = [option for option in options if option not in self.reported] or options
        texts = [f"{option} {describe(str(option), about, self.prompt.instructions)}" for option in offered]
        for skill in self.needs():
            for option, text in zip(offered, texts, strict=True):
                if has(DESCRIBED_BY[skill], text):
                    return option
        merits = scores("" if self.reported else self.request.text, texts)
        best = max(range(len(offered)), key=lambda i: (merits[i], has(CATCH_ALL, texts[i])))
        return offered[best]

    def needs(self) -> list[Skill]:
        request = self.request
        needed: dict[Skill, object] = {
            "weather": request.weather,
            "search": request.query,
            "time": request.zones,
            "calculate": request.calculations or formula(request, readings(request, self.turn)),
            "write": request.filename,
        }
        return [skill for skill, need in needed.items() if need and not self.turn.using(skill)]


def describe(option: str, *sources: str) -> str:
    """What follows "option:" in the field's description or in the prompt."""
    pattern = rf"(?<!\w){re.escape(option)}['\"`*]* ?[:：=] ?([^\n;；]*)"
    return " ".join(found[1] for source in sources if (found := re.search(pattern, source)))
