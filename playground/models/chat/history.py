"""A request's messages, in a form that a strict server accepts.

Each call sends the whole history again, so a message's entry is kept for as long as the message lives
unchanged. Requests share these entries: copy one before you change it.
"""

import json
import weakref
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from langchain_core.messages import BaseMessage
from pydantic_core import from_json

from .calls import Json, is_object

SENT = ("content", "name", "role", "tool_calls", "invalid_tool_calls", "tool_call_id", "additional_kwargs")


@dataclass(frozen=True, slots=True)
class _Written:
    style: Hashable
    source: list[Any]  # the fields that the entry was made from
    entry: Json
    call_ids: tuple[str, ...]
    is_malformed: bool
    message: weakref.ref[BaseMessage]  # whose end removes this


_kept: dict[int, _Written] = {}


def history(
    messages: Sequence[BaseMessage],
    write: Callable[[list[BaseMessage]], list[Json]],
    style: Hashable,
    are_steady: bool = False,
) -> tuple[list[Json], set[str]]:
    """The entries, and the ids of their calls.

    `write` makes entries of messages, and `style` is whatever else those depend on. Messages that
    `are_steady` are never changed in place, which saves reading them all again.
    """
    known = {
        key: kept
        for message in messages
        if (kept := _kept.get(key := id(message)))
        and kept.style == style
        and (are_steady or kept.source == _source(message))
    }
    new = [message for message in messages if id(message) not in known]
    for message, entry in zip(new, sendable(write(new)), strict=True):
        known[id(message)] = _keep(message, style, entry)
    written = [known[id(message)] for message in messages]
    entries, ids = [each.entry for each in written], [id for each in written for id in each.call_ids]
    if len(used := set(ids)) == len(ids) and not any(each.is_malformed for each in written):
        return entries, used
    _rename_repeated_ids(entries := _copy(entries))
    entries = list(_with_calls_mended(entries))
    return entries, {call["id"] for entry in entries for call in entry.get("tool_calls", ())}


def sendable(value: Any) -> Any:
    """As plain JSON, with a question mark for half a surrogate pair, which UTF-8 cannot hold."""
    return from_json(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def _source(message: BaseMessage) -> list[Any]:
    return list(map(vars(message).get, SENT))


def _copy(value: Any) -> Any:
    """Of lists and dicts alone, since a message may hold something that cannot be copied."""
    if isinstance(value, dict):
        return {key: _copy(item) for key, item in value.items()}
    return list(map(_copy, value)) if isinstance(value, list) else value


def _keep(message: BaseMessage, style: Hashable, entry: Json) -> _Written:
    calls, key = entry.get("tool_calls") or (), id(message)
    if entry["role"] == "assistant" and not calls:
        entry.pop("tool_calls", None)
        entry["content"] = entry["content"] or "(empty reply)"
    _kept[key] = written = _Written(
        style,
        _copy(_source(message)),
        entry,
        tuple(call["id"] for call in calls),
        not all(map(_is_sound, calls)),
        weakref.ref(message, partial(_kept.pop, key)),  # which gets the dead reference as its default
    )
    return written


def _is_sound(call: Json) -> bool:
    return bool(call["function"]["name"]) and is_object(call["function"]["arguments"] or "")


def _with_calls_mended(entries: list[Json]) -> Iterator[Json]:
    for position, entry in enumerate(entries):
        yield entry
        for number, call in enumerate(entry.get("tool_calls", ())):
            if _is_sound(call):
                continue
            name, arguments = call["function"]["name"], call["function"]["arguments"] or ""
            call["id"] = call["id"] or f"call_{position}_{number}"
            call["function"] = {"name": name or "unnamed", "arguments": "{}"}
            if call["id"] not in _answered_ids(entries[position + 1 :]):
                complaint = f"Error: this call was not run, because it was cut off or malformed: {arguments}"
                yield {"role": "tool", "tool_call_id": call["id"], "content": complaint}


def _rename_repeated_ids(entries: list[Json]) -> None:
    """A model that was shown only part of the history may have used an id again."""
    used: set[str] = set()
    renamed: dict[str, str] = {}
    for position, entry in enumerate(entries):
        if entry["role"] == "tool":
            entry["tool_call_id"] = renamed.get(entry["tool_call_id"], entry["tool_call_id"])
            continue
        calls = entry.get("tool_calls") or ()
        renamed = {call["id"]: f"{call['id']}_{position}" for call in calls if call["id"] in used}
        used.update(call["id"] for call in calls if call["id"])
        for call in calls:
            call["id"] = renamed.get(call["id"], call["id"])


def _answered_ids(following: list[Json]) -> Iterator[str]:
    for entry in following:
        if entry["role"] != "tool":
            return
        yield entry["tool_call_id"]
