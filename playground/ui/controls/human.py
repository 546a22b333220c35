"""You be the model: what a model would get, and the form for its reply."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import htpy as h
import streamlit as st
from pydantic import JsonValue

from playground.i18n import _, ngettext
from playground.refusal import Refusal
from playground.settings import checked_text
from playground.trace.frame import Frame
from playground.ui import markup
from playground.ui.controls.forms import Arguments, arguments_form, json_switch
from playground.ui.session.drafts import drafted, keep, kept
from playground.ui.widgets import literal

LONGEST_MESSAGE = 2000


def _waiting(frame: Frame) -> list[dict[str, Any]]:
    """Each task's first request that has no reply, in the order of the run's interrupts."""
    unanswered = (task.requests[len(task.replies) :] for task in frame.step.run.tasks)
    return [frame.branch.trace.body(requests[0]) for requests in unanswered if requests]


def _tools(body: dict[str, Any]) -> list[dict[str, Any]]:
    return [tool["function"] for tool in body.get("tools", [])]


def _place(number: int, count: int) -> str:
    return _("Request {n} of {count}", n=number + 1, count=count) if count > 1 else ""


def briefing(frame: Frame) -> str:
    bodies = _waiting(frame)
    return str(h.fragment[[_briefing(body, _place(n, len(bodies))) for n, body in enumerate(bodies)]])


def _briefing(body: dict[str, Any], place: str) -> h.Element:
    tools = _tools(body)

    def said(message: dict[str, Any]) -> str:
        calls = [json.dumps(call["function"], ensure_ascii=False) for call in message.get("tool_calls", [])]
        return markup.clip("\n".join([str(message.get("content") or ""), *calls]).strip(), LONGEST_MESSAGE)

    return h.div(".briefing")[
        place and h.div(".who")[place],
        h.b[_("You are the model. This is all that you get:")],
        h.table[[h.tr[h.th[m["role"]], h.td(".text")[said(m)]] for m in body.get("messages", [])]],
        h.details[
            h.summary[ngettext("{n} tool schema", "{n} tool schemas", len(tools))], markup.json_block(tools)
        ],
    ]


def reply_form(key: str, frame: Frame, number: int) -> Callable[[], JsonValue]:
    """For the `number`th of the requests that are waiting."""
    bodies = _waiting(frame)
    tools = _tools(bodies[number]) if number < len(bodies) else []
    if place := _place(number, len(bodies)):
        st.caption(place)
    calls: list[str | None] = kept(f"{key}_calls", [])  # each call's tool, or None once it is removed

    def add(name: str) -> None:
        keep(f"{key}_calls", [*kept(f"{key}_calls", []), name])

    with st.container(horizontal=True, gap="xsmall"):
        for name in [*(tool["name"] for tool in tools), ""]:
            st.button(
                literal(name) or _("made-up tool"),
                key=f"{key}_add_{name}",
                icon=":material/add:",
                type="secondary" if name else "tertiary",
                on_click=add,
                args=[name],
            )
    schemas = {tool["name"]: tool.get("parameters", {}) for tool in tools}
    forms = [
        _call_form(f"{key}_call{n}", name, schemas.get(name, {}), partial(calls.__setitem__, n, None))
        for n, name in enumerate(calls)
        if name is not None
    ]
    text = drafted(
        st.text_area,
        _("Your reply"),
        f"{key}_reply",
        "",
        height="content",
        placeholder=_("Answer in words, or add tool calls with the buttons above"),
        label_visibility="collapsed",
    )

    def read() -> JsonValue:
        if not text.strip() and not forms:
            raise Refusal("empty_reply")
        return {"text": checked_text(text), "calls": [{"name": name, "args": args()} for name, args in forms]}

    return read


def _call_form(
    key: str, name: str, schema: dict[str, Any], remove: Callable[[], None]
) -> tuple[str, Callable[[], Arguments]]:
    with st.container(horizontal=True, vertical_alignment="center"):
        if name:
            st.markdown(f"**{literal(name)}**", width="stretch")
        else:
            name = drafted(st.text_input, _("Tool name"), f"{key}_name", "book_flight", max_chars=64)
            name = name.strip() or "_"
        as_json = json_switch(key)
        st.button(_("Remove"), key=f"{key}_remove", type="tertiary", on_click=remove)
    return name, arguments_form(key, name, {}, as_json, schema)
