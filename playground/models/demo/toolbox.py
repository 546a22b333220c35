"""What each bound tool is for, judged as a model judges it: by its description, never by its name."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Skill = Literal["weather", "calculate", "search", "time", "write"]

DESCRIBED_BY: dict[Skill, str] = {
    "weather": r"weather|temperature|forecast|天气|气温|温度",
    "calculate": r"calculat|arithmetic|\bmath|\bexpression|计算|算术|数学|算式",
    "search": r"search|wikipedia|encyclop|\bthe web\b|搜索|检索|百科",
    "time": r"(?:current|local|the|what) (?:time|date)\b|\bdate and time|\bclock\b|时间|日期|几点",
    "write": r"\b(?:write|save|create|store)s?\b[^.]{0,60}\bfiles?\b|(?:写|保存|创建)[^。]{0,20}文件",
}
FORBIDDEN_USE = re.compile(r"(?:\b(?:never|do not|don't|not for)\b|不要|禁止|请勿)[^.;。；\n]*")
SAMPLE_DATA = re.compile(r"sample|made-up|\bfake|示例|样例|模拟")

# The names that schemas commonly give to each value that the plan supplies.
PARAMETER_NAMES = {
    "city": ("city", "location", "place", "city_name"),
    "day": ("day", "when"),
    "expression": ("expression", "expr", "formula"),
    "query": ("query", "q", "keywords", "topic"),
    "language": ("language", "lang"),
    "timezone": ("timezone", "time_zone", "tz", "zone"),
    "filename": ("filename", "file_name", "path", "file_path", "name"),
    "content": ("content", "contents", "text"),
}


class Call(NamedTuple):
    name: str
    args: dict[str, Any]


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: tuple[str, ...]
    required: tuple[str, ...]
    fields: dict[str, Any] = field(default_factory=dict, compare=False)
    """Each parameter's schema."""

    @property
    def skill(self) -> Skill | None:
        """The purpose named first: "Search the web for news or weather" is a search."""
        text = FORBIDDEN_USE.sub("", self.description)
        named = [(found.start(), s) for s, words in DESCRIBED_BY.items() if (found := re.search(words, text))]
        return min(named)[1] if named else None

    def parameter(self, value: str) -> str | None:
        return next((name for name in PARAMETER_NAMES[value] if name in self.parameters), None)

    def call(self, values: dict[str, str]) -> Call:
        """Each value goes to the parameter of its name. Other required parameters take those left over."""
        args = {name: text for value, text in values.items() if (name := self.parameter(value))}
        spare = [text for value, text in values.items() if not self.parameter(value)]
        unfilled = [name for name in self.required if name not in args]
        return Call(self.name, args | dict(zip(unfilled, spare, strict=False)))

    def argument(self, args: dict[str, Any], value: str) -> str:
        """Reads back the main value of a call, which may have been edited since it was made."""
        name = self.parameter(value) or next(iter(self.required), "")
        return str(args.get(name, ""))


class Toolbox:
    def __init__(self, schemas: Iterable[dict[str, Any]], *, one_at_a_time: bool = False) -> None:
        self.one_at_a_time = one_at_a_time
        tools = (read_schema(schema.get("function", schema)) for schema in schemas)
        self.tools = {tool.name: tool for tool in tools}
        self.skills = {name: tool.skill for name, tool in self.tools.items()}

    def pick(self, skill: Skill, *, taking: str = "", about: str = "") -> Tool | None:
        """Prefers a tool `taking` that value, then one described as `about`, then live over sample data."""

        def merit(tool: Tool) -> tuple[bool, bool, bool]:
            return (
                not taking or tool.parameter(taking) is not None,
                re.search(about, tool.description) is not None,
                SAMPLE_DATA.search(tool.description) is None,
            )

        able = [tool for tool in self.tools.values() if self.skills[tool.name] == skill]
        return max(able, key=merit, default=None)


def skill_shown_by(tool: Tool) -> Skill | None:
    """Guesses the purpose of a tool that another agent called, which comes with no description."""
    signs: dict[str, Skill] = {
        "city": "weather",
        "expression": "calculate",
        "query": "search",
        "timezone": "time",
    }
    return next((skill for value, skill in signs.items() if tool.parameter(value)), None)


def read_schema(function: dict[str, Any]) -> Tool:
    parameters = function.get("parameters") or {}
    return Tool(
        name=function.get("name", ""),
        description=(function.get("description") or "").lower(),
        parameters=tuple(parameters.get("properties") or ()),
        required=tuple(parameters.get("required") or ()),
        fields=parameters.get("properties") or {},
    )
