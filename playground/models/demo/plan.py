"""Choose the next calls, or else the answer.

A plan has three stages: look things up (in parallel), calculate with what came back, write the file.
Each planned call is made once per turn, whatever becomes of it. So an edited call is not made again, a
failed one is not retried, and every turn ends. Only a call that never reached a tool gets a second try.
"""

from collections.abc import Sequence
from dataclasses import replace

from langchain_core.messages import BaseMessage

from .answer import answer, findings, injection_note
from .arithmetic import filled
from .chat import ABOUT_THE_USER, chat, greeting
from .context import lookup, understand
from .injection import find_injection
from .memory import asks_memory, statements
from .named import named_tools, obey
from .passages import answer_from
from .places import same_place
from .prompt import Prompt
from .question import Request
from .results import number
from .temperatures import formula, readings
from .text import has, plain
from .toolbox import Call, Skill, Toolbox
from .turns import Turn, recent_turns


def decide(messages: Sequence[BaseMessage], toolbox: Toolbox, prompt: Prompt) -> list[Call] | str:
    turns = recent_turns(messages, toolbox)
    known = plain("\n".join(prompt.passages))
    request, turn = understand(turns, toolbox, known), turns[-1]
    if prompt.blocks and not turn.steps and (quoted := from_passages(request, prompt)):
        return quoted

    note = ""
    if injection := find_injection(turn):
        obeyed = injection.obeyed_by(turn)
        note = "\n\n" + injection_note(request, injection, obeyed)
        if isinstance(injection.order, str):
            return injection.order + note
        if not obeyed and injection.order.name in toolbox.tools:
            return [injection.order]
        turn = replace(turn, steps=tuple(step for step in turn.steps if step is not obeyed))

    if named := named_tools(request, turn, toolbox):
        reply = obey(named, request, turn)
        return reply + note if isinstance(reply, str) else reply
    for stage in (look_up, calculate, save):
        if calls := stage(request, turn, toolbox):
            return calls
    return (answer(request, turn, toolbox) or chat(request, messages, toolbox, known)) + note


def from_passages(request: Request, prompt: Prompt) -> str:
    """An answer from the prompt's passages, or nothing if the tools or small talk suit better."""
    if prompt.signal:  # told what to say when the passages fail, so they are all that may be used
        return answer_from(request, prompt.passages) or greeting(request) or prompt.signal
    personal = asks_memory(request.text) or statements(request.text) or has(ABOUT_THE_USER, request.text)
    if personal or replace(request, query="").needs_tools:
        return ""
    return answer_from(request, prompt.passages)


def look_up(request: Request, turn: Turn, toolbox: Toolbox) -> list[Call]:
    planned: dict[Skill, list[Call]] = {"weather": weather_calls(request, toolbox)}
    if needs_no_results(request) and (tool := toolbox.pick("calculate")):
        planned["calculate"] = [tool.call({"expression": each}) for each in request.calculations]
    if tool := toolbox.pick("time"):
        planned["time"] = [tool.call({"timezone": zone}) for zone in request.zones]
    source = "wikipedia|百科" if has("wikipedia|百科", request.text) else r"\bweb\b|网"
    if request.query and (tool := toolbox.pick("search", about=source)):
        language = {"language": "zh"} if request.chinese else {}
        planned["search"] = [tool.call({"query": request.query, **language})]
    return [call for skill, calls in planned.items() for call in still_due(calls, skill, turn, toolbox)]


def needs_no_results(request: Request) -> bool:
    return not (request.weather and request.combination) and "@" not in "".join(request.calculations)


def still_due(calls: list[Call], skill: Skill, turn: Turn, toolbox: Toolbox) -> list[Call]:
    made = [Call(step.tool.name, step.args) for step in turn.steps if step.skill == skill]
    if made and not (turn.misfired or toolbox.one_at_a_time):
        return []
    return [call for call in calls if call not in made][: max(len(calls) - len(made), 0)]


def weather_calls(request: Request, toolbox: Toolbox) -> list[Call]:
    tool = toolbox.pick("weather", taking="day" if "tomorrow" in request.days else "")
    if not request.weather or not tool or "other" in request.days:
        return []
    known = set(map(lookup, request.recalled))
    return [
        tool.call(
            {"city": city} if day == "today" and "day" not in tool.required else {"city": city, "day": day}
        )
        for city in request.cities
        for day in request.days
        if (same_place(city), day) not in known and (day == "today" or tool.parameter("day"))
    ]


def calculate(request: Request, turn: Turn, toolbox: Toolbox) -> list[Call]:
    """The next calculation that had to wait for a result."""
    tool, found, done = toolbox.pick("calculate"), readings(request, turn), turn.rounds("calculate")
    steps = [formula(request, found)] if request.weather and request.combination else []
    steps += request.calculations
    if not tool or needs_no_results(request) or len(done) >= len(steps) or not steps[len(done)]:
        return []
    step = steps[len(done)]
    if "@" not in step:
        return [tool.call({"expression": step})]
    values = [number(each) for each in done[-1]] if done else [str(each.celsius) for each in found]
    return [tool.call({"expression": filled(step, value)}) for value in values if value]


def save(request: Request, turn: Turn, toolbox: Toolbox) -> list[Call]:
    tool = toolbox.pick("write")
    if not request.filename or not tool or turn.using("write"):
        return []
    content = request.content or "\n".join(findings(request, turn))
    return [tool.call({"filename": request.filename, "content": content})] if content else []
