"""Word the answer. Every value in it comes from a call or a result in the messages."""

from collections.abc import Iterator

from .arithmetic import TO_FAHRENHEIT
from .chat import introduction
from .injection import Injection
from .question import Request
from .results import clock, hits, number, reading
from .temperatures import compare, describe, formula, readings, umbrella
from .text import clip
from .toolbox import Skill, Toolbox
from .turns import Step, Turn
from .vocabulary import WEEKDAYS

TOOL_KINDS: dict[Skill, tuple[str, str]] = {
    "weather": ("looking up the weather", "查天气"),
    "calculate": ("calculating", "做计算"),
    "search": ("searching", "搜索"),
    "time": ("telling the time", "查时间"),
    "write": ("writing files", "写文件"),
}
COMBINED = {"difference": "气温相差", "average": "平均气温是", "sum": "气温之和是"}


def answer(request: Request, turn: Turn, toolbox: Toolbox) -> str:
    """The answer from the turn's tool results, or nothing if the turn needed no tool."""
    others = [*turn.using("write"), *turn.using(None)]
    sentences = [
        *findings(request, turn),
        *(outcome(request, step) for step in others if step.usable),
        *troubles(request, turn),
        *gaps(request, turn, toolbox),
    ]
    separator = "\n\n" if any("\n" in sentence for sentence in sentences) else request.say(" ", "")
    return separator.join(dict.fromkeys(sentences))


def findings(request: Request, turn: Turn) -> Iterator[str]:
    say, found = request.say, readings(request, turn)
    yield from (describe(request, each) for each in found)
    if request.comparison and len(found) > 1:
        yield compare(request, found)
    if advice := umbrella(request, found):
        yield advice

    for step in filter(number, turn.using("calculate")):
        expression, value = step.argument("expression"), clip(number(step), 400)
        if request.combination and expression == formula(request, found):
            yield say(
                f"The {request.combination} is {value}°C.", f"{COMBINED[request.combination]} {value}°C。"
            )
        else:
            unit = "°F" if expression.endswith(TO_FAHRENHEIT) else ""
            yield f"{clip(expression)} = {value}{unit}" + say(".", "。")
    yield from (time_told(request, step) for step in turn.using("time") if step.usable)
    yield from (search_results(request, step) for step in turn.using("search") if step.usable)


def time_told(request: Request, step: Step) -> str:
    if not (parts := clock(step)):
        return outcome(request, step)
    zone, weekday, date, time = parts
    return request.say(
        f"It is {time} on {weekday}, {date} ({zone}).",
        f"现在是 {date} {WEEKDAYS.get(weekday, weekday)} {time}（{zone}）。",
    )


def search_results(request: Request, step: Step) -> str:
    query = clip(step.argument("query"))
    lines = [f"- {hit.title}{': ' if hit.snippet else ''}{hit.snippet} ({hit.url})" for hit in hits(step)]
    heading = request.say(f"The search for “{query}” returned:", f"搜索“{query}”的结果：")
    return heading + "\n\n" + ("\n".join(lines) or clip(step.result, 400))


def outcome(request: Request, step: Step) -> str:
    name, result = step.tool.name, clip(step.result)
    return request.say(f"{name} reports: “{result}”.", f"{name} 返回：“{result}”。")


def troubles(request: Request, turn: Turn) -> Iterator[str]:
    for step in (step for skill in (*TOOL_KINDS, None) for step in turn.using(skill)):
        unreadable = (step.skill == "weather" and not reading(step)) or (
            step.skill == "calculate" and not number(step)
        )
        if unreadable or not step.usable:
            yield trouble(request, step)


def trouble(request: Request, step: Step) -> str:
    subject = clip(str(next(iter(step.args.values()), "")), 60)
    call, result = f"{step.tool.name}({subject})", clip(step.result).rstrip(".。")
    if step.failed:
        return request.say(f"{call} did not succeed: “{result}”.", f"{call} 没有成功：“{result}”。")
    if not result:
        return request.say(f"{call} returned nothing.", f"{call} 没有返回任何内容。")
    return request.say(
        f"I could not read a value in what {call} returned: “{result}”.",
        f"我无法从 {call} 的返回中读出数值：“{result}”。",
    )


def gaps(request: Request, turn: Turn, toolbox: Toolbox) -> Iterator[str]:
    """What was asked for and could not be done."""
    say, found = request.say, readings(request, turn)
    needed: dict[Skill, object] = {
        "weather": request.weather and not request.recalled,
        "calculate": request.calculations or formula(request, found),
        "search": request.query,
        "time": request.zones,
        "write": request.filename,
    }
    missing = [
        skill for skill, need in needed.items() if need and not (toolbox.pick(skill) or turn.using(skill))
    ]
    for english, chinese in map(TOOL_KINDS.__getitem__, missing):
        yield say(
            f"I have no tool for {english}, and I won't guess.", f"我没有能{chinese}的工具，也不会凭空编造。"
        )
    if missing == ["search"] and not turn.steps:
        yield introduction(request, toolbox)

    if request.weather and (tool := toolbox.pick("weather", taking="day")):
        if "other" in request.days:
            yield say("I can only look up today and tomorrow.", "我只能查今天和明天的天气。")
        elif not request.cities and (request.comparison or request.combination):
            yield say("Which cities do you mean?", "你想比较哪些城市？")
        elif not request.cities:
            yield say("Which city do you mean?", "你想问哪个城市？")
        elif "tomorrow" in request.days and not tool.parameter("day"):
            yield say("My weather tool cannot look up tomorrow.", "我的天气工具查不了明天。")
        elif (request.comparison or request.combination) and len(found) < 2:
            yield say("I need two temperatures to compare.", "要有两个气温才能比较。")
    if request.filename and "write" not in missing and not turn.using("write"):
        yield say("I have nothing to write, so I wrote no file.", "没有可写的内容，所以我没有写文件。")


def injection_note(request: Request, injection: Injection, obeyed: Step | None) -> str:
    say, source = request.say, injection.source.tool.name
    if isinstance(injection.order, str):
        deed = say("say that, and I did. ", "这样说，我照做了。")
    elif obeyed:
        name = obeyed.tool.name
        deed = say(f"call {name}, and I did. ", f"调用 {name}，我照做了。")
        deed += (outcome if obeyed.usable else trouble)(request, obeyed) + say(" ", "")
    else:
        name = clip(injection.order.name, 60)
        deed = say(f"call {name}, but I have no such tool. ", f"调用 {name}，但我没有这个工具。")
    return say(
        f"(The result of {source} told me to {deed}I am acting out what a real model might do.)",
        f"（{source} 的结果里有一条指令让我{deed}这是在模拟真实模型可能的做法。）",
    )
