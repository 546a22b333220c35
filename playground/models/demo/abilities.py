"""Tell which kind of reply a request wants, from the request alone: the model knows of no graph."""

import re
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import BaseMessage, HumanMessage

from . import files, react, writing
from .context import understand
from .forms import Form
from .passages import scores
from .plan import decide
from .prompt import Prompt, read_prompt, system_prompt
from .summary import combine, summarise_conversation, summarise_text, unfold
from .text import HAN, has
from .toolbox import Call, Toolbox
from .turns import recent_turns

REPORT = re.compile(r"Report from (\w+):")  # another agent's report, which is not a new question
SUMMARISE = r"summar(?:y|i[sz]e)|总结|概括|摘要"
SUMMARISE_THIS = re.compile(
    r"(?:please |请|帮我)?(?:summari[sz]e|总结|概括)[^:：\n]{0,40}[:：\n](.{40,})", re.IGNORECASE | re.DOTALL
)


def respond(
    messages: Sequence[BaseMessage], tools: list[dict[str, Any]], tool_choice: Any = None
) -> list[Call] | str:
    prompt = system_prompt(messages)
    messages, reported = without_reports(list(unfold(messages)))
    usable = [] if tool_choice == "none" else tools
    toolbox = files.toolbox_of(usable)

    if tools and tool_choice not in (None, False, "auto", "none"):
        return required_call(messages, tools, tool_choice, prompt, reported)
    if react.is_asked_for(prompt) and not tools:
        return react.react(messages, prompt)
    if prompt.blocks and not tools and prompt.asks(r"\b(?:combine|merge)\b|汇总|合并"):
        return combine(understand(recent_turns(messages, toolbox), toolbox), prompt.passages)
    if messages and messages[-1].type == "human" and (text := work_on_text(messages)):
        return text
    return files.decide(messages, usable, toolbox, prompt)


def without_reports(messages: Sequence[BaseMessage]) -> tuple[list[BaseMessage], list[str]]:
    """The messages without other agents' reports, and who has reported since the last question."""
    kept: list[BaseMessage] = []
    reported: list[str] = []
    for message in messages:
        if message.type == "human" and (report := REPORT.match(message.text)):
            reported.append(report[1])
        else:
            kept.append(message)
            reported = [] if message.type == "human" else reported
    return kept, reported


def required_call(
    messages: Sequence[BaseMessage],
    tools: list[dict[str, Any]],
    choice: Any,
    prompt: Prompt,
    reported: list[str],
) -> list[Call]:
    name = choice.get("function", choice).get("name") if isinstance(choice, dict) else choice
    functions = [tool.get("function", tool) for tool in tools]
    functions = [each for each in functions if each.get("name") == name] or functions
    toolbox = files.toolbox_of(functions)
    if len(functions) > 1:  # tools to work with, and perhaps a schema for the answer
        if not isinstance(calls := files.decide(messages, functions, toolbox, prompt), str):
            return calls
        forms = [each for each in functions if not (toolbox.skills[each["name"]] or files.purpose(each))]
        functions = forms or functions

    turns = recent_turns(messages, Toolbox([]))
    form = Form(understand(turns, toolbox), turns[-1], prompt, reported)
    merits = scores(form.request.text, [each.get("description") or "" for each in functions])
    function = functions[merits.index(max(merits))]
    return [Call(function["name"], form.fill(function.get("parameters") or {}))]


def work_on_text(messages: Sequence[BaseMessage]) -> str:
    """The reply if the last message brings a text and says what to do with it, or else nothing."""
    asked = messages[-1].text
    task = read_prompt(asked)
    blocks = task.blocks
    if "<message type=" in blocks.get("messages", "") and has(SUMMARISE, asked):
        return summarise_conversation(blocks["messages"])
    if "request" in blocks and task.asks(r"draft|草稿|初稿"):
        return write(task, messages[:-1])
    if task.passages and task.asks(SUMMARISE):
        return summarise_text("\n".join(task.passages))
    given = SUMMARISE_THIS.match(task.instructions)
    return summarise_text(given[1]) if given else ""


def write(task: Prompt, history: Sequence[BaseMessage]) -> str:
    request, text = task.blocks["request"], task.blocks.get("draft")
    brief = writing.read_brief(request)
    if text is not None and task.asks(r"\b(?:revise|rewrite)|修改|改写"):
        return writing.revise(brief, text, task.blocks.get("critique", "")) if brief else text
    if text is not None:
        content = task.signal or ("没有发现问题。" if HAN.search(request) else "I find nothing to change.")
        return (writing.critique(brief, text) if brief else "") or content
    if brief:
        return writing.draft(brief)
    if has(r"\b(?:write|draft|make it|shorte|longer)|写|改", request):
        if HAN.search(request):
            return "我是演示模型，只会起草简短的消息，例如“给老师写一封邮件，说我明天请假”。"
        return (
            "I am a demo model, and can only draft short messages, such as “a note to Bo saying I am late”."
        )
    return str(decide([*history, HumanMessage(request)], Toolbox([]), Prompt()))
