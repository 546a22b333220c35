"""Answer from the user's files: find passages and cite one, or query a table and read out the rows.

What is not about the files goes on to `plan.decide`.
"""

import csv
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from langchain_core.messages import BaseMessage

from . import plan, sql
from .answer import trouble
from .chat import ABOUT_ME, ABOUT_THE_USER, greeting, introduction
from .context import understand
from .injection import find_injection
from .memory import asks_memory, statements
from .named import named_tools
from .passages import STOP_CHARACTERS, STOP_WORDS, relevant
from .prompt import Prompt
from .question import Request, is_about_us, is_task
from .saving import split_off_saving
from .text import LONGEST_READ, clip, has, sentences
from .toolbox import FORBIDDEN_USE, Call, Toolbox
from .turns import Step, recent_turns

Purpose = Literal["passages", "tables"]

DESCRIBED_BY: dict[Purpose, str] = {
    "tables": r"\bsql(?:ite)?\b",
    "passages": r"\b(?:find|search)[^.]{0,40}\b(?:documents|files)\b|(?:查找|搜索|检索)[^。]{0,20}文[档件]",
}
FILES = r"\b(?:files?|documents?|handbook|pdf|uploads?|uploaded|according to)\b|文[件档]|手册|须知|根据"
TABLES = r"\b(?:tables?|(?:spread)?sheets?|csv|excel|rows)\b|表格|表[里中]"
WEB = r"\b(?:web|internet|online|wikipedia|news)\b|网上|百科|新闻"
TYPED_SQL = re.compile(r"(?:select\s.*\bfrom|with\s.*\bselect)\b.*", re.IGNORECASE | re.DOTALL)
CITED = re.compile(r"(?:\A|\n\n)\[(.{1,200}, [^,\n]{1,30})\]\n")
NOTES = "\n\nNote on "
GISTS = {
    "Left out as totals": "这些行是合计或平均值，未计入",
    "Left out, since their numbers": "这些行像是合计，未计入，但也可能是数据",
    "Left out": "这些行不是数据，未计入",
    "Kept as data": "这些行已计入，但可能不是数据",
    "The sheet holds": "这只是工作表中几个表格里的一个",
    "counted once": "合并单元格中的数字只计一次",
    "Blank cells": "空白单元格记为空值，但也可能表示同上",
    "are NULL": "这些单元格没有可用的值，记为空值",
    "a code or a version": "已读作数字，但也可能是编号或版本号",
    "decimals or thousands": "分不清小数点和千位分隔符，已按较可能的读法处理",
    " is text": "是文本，不能按大小比较或相加",
    "holds text": "是文本，相加的结果不可靠",
    "cannot be searched": "有些页面没有文字，无法搜索",
}
MOST_ROWS = 10


def purpose(function: dict[str, Any]) -> Purpose | None:
    """Judges a tool by its description's first sentence, since any column names may follow."""
    text = FORBIDDEN_USE.sub("", re.split(r"\. |[。\n]", function.get("description") or "")[0].lower())
    return next((name for name, words in DESCRIBED_BY.items() if has(words, text)), None)


def toolbox_of(tools: list[dict[str, Any]], *, one_at_a_time: bool = False) -> Toolbox:
    """A toolbox in which a table with a column of temperatures is not taken for a weather tool."""
    toolbox = Toolbox(tools, one_at_a_time=one_at_a_time)
    functions = (tool.get("function", tool) for tool in tools)
    toolbox.skills |= {each.get("name", ""): None for each in functions if purpose(each)}
    return toolbox


def decide(
    messages: Sequence[BaseMessage], tools: list[dict[str, Any]], toolbox: Toolbox, prompt: Prompt
) -> list[Call] | str:
    functions = (tool.get("function", tool) for tool in tools)
    readers = {kind: each for each in functions if (kind := purpose(each))}
    if not readers:
        return plan.decide(messages, toolbox, prompt)
    turns = recent_turns(messages, toolbox)
    request, turn = understand(turns, toolbox), turns[-1]
    kinds = {each.get("name", ""): kind for kind, each in readers.items()}
    steps = [step for step in turn.using(None) if step.tool.name in kinds]

    names_another = any(tool.name not in kinds for tool, _words in named_tools(request, turn, toolbox))
    if names_another or find_injection(turn):
        return plan.decide(messages, toolbox, prompt)
    # A search that finds nothing is followed by a query, if there is one to make.
    if all(kinds.get(step.tool.name) == "passages" and not step.usable for step in turn.steps):
        tried = {step.tool.name for step in steps}
        for kind, query in attempts(request, turn.question, readers, toolbox).items():
            if (name := readers[kind].get("name", "")) not in tried:
                return [toolbox.tools[name].call({"query": query})]
    if not steps:
        reply = plan.decide(messages, toolbox, prompt)
        return with_files(reply, request, toolbox) if isinstance(reply, str) else reply
    steps = [step for step in steps if step.usable] or steps
    found = "\n\n".join(report(request, step, kinds[step.tool.name]) for step in steps)
    if saving := plan.save(replace(request, content=found), turn, toolbox):
        return saving
    written = (step.result if step.usable else trouble(request, step) for step in turn.using("write"))
    return "\n\n".join([found, *map(clip, written)])


def with_files(reply: str, request: Request, toolbox: Toolbox) -> str:
    """Adds reading files to a reply in which the model lists what it can do."""
    usual = introduction(request, toolbox)
    start = usual if any(toolbox.skills.values()) else sentences(usual)[0]
    ability = request.say(" I can answer questions on your files.", "我可以根据你的文件回答问题。")
    return reply.replace(usual, start + ability)


def attempts(
    request: Request, question: str, readers: dict[Purpose, dict[str, Any]], toolbox: Toolbox
) -> dict[Purpose, str]:
    """The query for each tool that is worth a try, the likelier first."""
    if "tables" in readers and TYPED_SQL.match(question.strip()[:LONGEST_READ]):
        return {"tables": question.strip()}
    text = split_off_saving(request.text, is_task)[0]
    if request.content or not (is_for_files(request, toolbox) or has(f"{FILES}|{TABLES}", text)):
        return {}
    select, merit = sql.select(text, readers["tables"]["description"]) if "tables" in readers else ("", 0)
    queries: dict[Purpose, str] = {"passages": keywords(text), "tables": select}
    # A name or two in common is no reason to pass over the documents, unless there is a sum to do.
    is_sum = bool(select) and not select.endswith(sql.SOME_ROWS)
    if "tables" in readers and (has(TABLES, text) or is_sum or (merit > 1 and has(sql.PRICE, text))):
        queries = {"tables": select or "SELECT name FROM sqlite_master WHERE name != '_notes'"}
    return {kind: query for kind, query in queries.items() if query and kind in readers}


def is_for_files(request: Request, toolbox: Toolbox) -> bool:
    """Every question is for the files, except small talk and what another tool does."""
    text = request.text
    return not (
        request.calculations
        or (request.zones and toolbox.pick("time"))
        or (request.weather and request.cities and toolbox.pick("weather"))
        or (has(WEB, text) and toolbox.pick("search"))
        or greeting(request)
        or asks_memory(text)
        or has(ABOUT_THE_USER, text)
        or (is_about_us(text) and has(ABOUT_ME, text))
        or (statements(text) and "?" not in text)
    )


def keywords(text: str) -> str:
    text = re.sub(rf"{FILES}|\b(?:search|find|says?)\b|{STOP_CHARACTERS}", " ", text.lower())
    return " ".join(word for word in re.findall(r"[^\W_]{2,}|[一-鿿]", text) if word not in STOP_WORDS)[:200]


def report(request: Request, step: Step, kind: Purpose) -> str:
    if not step.usable:
        return trouble(request, step)
    result, mark, rest = step.result.partition(NOTES)
    found = cite(request, step, result) if kind == "passages" else read_out(request, result)
    notes = (mark + rest).strip().splitlines()[:MOST_ROWS]
    if notes and request.chinese:
        notes = [*dict.fromkeys(map(gist, notes)), "详情见工具的结果，或“工具”菜单中的“读取情况”。"]
    return "\n\n".join([found, *(clip(note, 600) for note in notes)])


def gist(note: str) -> str:
    """A note in Chinese: what it is about, what became of that, and the rows that it quotes."""
    said, _, places = note.partition(" In the file: ")
    subject = "".join(re.findall(r"^Note on (.+?): ", said)) or "文件"
    if column := re.search(r"“[^”]*”", said):
        subject += f" 的{column[0]}列"
    words = next((chinese for english, chinese in GISTS.items() if english in said), "读法有附加说明，请核对")
    places = re.sub(r"(\d+) more$", r"另有 \1 行", re.sub(r"\brow (\d+) “", r"第 \1 行“", places[:-1]))
    return f"注意，{subject}：{words}" + (f"（{places.replace('”; ', '”；')}）。" if places else "。")


def cite(request: Request, step: Step, result: str) -> str:
    """The tool ranks by any word. Only a passage with one of the question's rarer words is an answer."""
    _before, *parts = CITED.split(result[:10_000])
    sources = dict(zip(parts[1::2], parts[::2], strict=True)) or {result[:2000]: step.tool.name}
    fitting = relevant(step.argument("query"), list(sources))
    if not (best := next((passage for passage in sources if passage in fitting), "")):
        return request.say("The passages that I found do not answer that.", "找到的段落回答不了这个问题。")
    quoted = clip(re.sub(r"\A(?:#+ .*\n)+", "", best), 600)
    return f"“{quoted}” [{sources[best]}]"


def read_out(request: Request, result: str) -> str:
    lines = result[:12_000].splitlines() or [""]
    is_cut = lines[-1].startswith("(Cut")
    header, *rows = list(csv.reader(lines[:-1] if is_cut or lines[-1] == "(No rows.)" else lines)) or [[]]
    if not rows and lines[1:]:
        return request.say("The query found no rows.", "查询没有找到任何一行。")
    told = [
        request.say(", ", "，").join(
            clip(name, 60) + request.say(": ", "：") + clip(value, 80)
            for name, value in zip(header[:12], row, strict=False)
        )
        for row in rows[:MOST_ROWS]
    ] or [clip(result)]
    heading = request.say("The query returned:", "查询结果：")
    if is_cut or len(rows) > MOST_ROWS:
        heading = request.say("The first rows that the query returned:", "查询结果的前几行：")
    return heading + "\n\n" + "\n".join(f"- {each}" for each in told)
