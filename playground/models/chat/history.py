"""A request's messages, in a form that a strict server accepts."""

import json
from collections.abc import Iterator
from typing import Any

from pydantic_core import from_json

from .calls import Json, is_object


def mended(entries: list[Json]) -> list[Json]:
    """A copy with no empty reply, no repeated call id, and no malformed call."""
    entries = sendable(entries)
    for entry in entries:
        if entry["role"] == "assistant" and not entry.get("tool_calls"):
            entry.pop("tool_calls", None)
            entry["content"] = entry["content"] or "(empty reply)"
    _rename_repeated_ids(entries)
    return list(_with_calls_mended(entries))


def sendable(value: Any) -> Any:
    """As plain JSON, with a question mark for half a surrogate pair, which UTF-8 cannot hold."""
    return from_json(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def _is_sound(call: Json) -> bool:
    return bool(call["function"]["name"]) and is_object(call["function"]["arguments"] or "")


def _with_calls_mended(entries: list[Json]) -> Iterator[Json]:
    for position, entry in enumerate(entries):
        yield entry
        for number, call in enumerate(entry.get("tool_calls") or ()):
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
