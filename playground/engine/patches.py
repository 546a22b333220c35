"""Mends for two faults in LangGraph. They rely on its private names, so they stand here and nowhere else.

**Answers.** The tool calls of one task share a list of answers, and take them in their order of arrival at
`interrupt()`. When that order changes on resuming, an answer reaches the wrong tool. So within a run, each
tool call gets a namespace and a list of its own. An agent that runs inside a tool is thereby kept apart too.

**Durability.** With `durability="sync"`, a graph waits for its last save. An inner graph inherits that
setting even if it has no checkpointer, and then crashes on a save that it never began.
"""

import dataclasses
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from contextvars import ContextVar
from functools import cache, wraps
from itertools import count, takewhile
from typing import Any

from langchain_core.tools import BaseTool
from langgraph._internal._constants import CONFIG_KEY_READ, CONFIG_KEY_SCRATCHPAD, CONFIG_KEY_SEND, RESUME
from langgraph.pregel._loop import PregelLoop
from langgraph.types import _interrupt_id


class _Calls:
    """The tool calls of one run."""

    def __init__(self, answers: Mapping[str, Any]) -> None:
        self._answers = answers
        self._counters: dict[tuple[str, str], Iterator[int]] = defaultdict(count)

    def apart(self, task: dict[str, Any], tool: str, call_id: str | None) -> dict[str, Any]:
        """The task's `configurable`, as one call gets it."""
        # An id that the node itself made would be another when the node resumes.
        name = call_id if call_id and _is_in_state(task, call_id) else tool
        place = f"{name} {next(self._counters[task['checkpoint_ns'], name])}".encode(errors="replace")
        # LangGraph takes a part of a namespace that is all digits for a counter, and looks for no node there.
        namespace = f"{task['checkpoint_ns']}|{zlib.crc32(place)}"
        asked = takewhile(self._answers.__contains__, (_interrupt_id(namespace, n) for n in count()))
        scratchpad = dataclasses.replace(
            task[CONFIG_KEY_SCRATCHPAD],
            resume=[self._answers[id] for id in asked],
            interrupt_counter=count().__next__,
            subgraph_counter=count().__next__,
        )

        def send(writes: Any) -> None:
            task[CONFIG_KEY_SEND]([write for write in writes if write[0] != RESUME])

        return task | {"checkpoint_ns": namespace, CONFIG_KEY_SCRATCHPAD: scratchpad, CONFIG_KEY_SEND: send}


_calls: ContextVar[_Calls] = ContextVar("calls")


def mend(answers: Mapping[str, Any]) -> None:
    """For the run in the present asyncio task. `answers` has all those of its turn, by interrupt id."""
    _patch()
    _calls.set(_Calls(answers))


@cache
def _patch() -> None:
    for method in ("run", "arun"):
        setattr(BaseTool, method, _with_own_answers(getattr(BaseTool, method)))
    PregelLoop._put_checkpoint_fut = _NothingToSave()  # type: ignore[assignment]


def _is_in_state(task: dict[str, Any], call_id: str) -> bool:
    messages = None
    with suppress(KeyError):  # the graph has no such key
        messages = task[CONFIG_KEY_READ](["messages"]).get("messages")
    replies = reversed(messages) if isinstance(messages, list) else ()
    return any(call["id"] == call_id for reply in replies for call in getattr(reply, "tool_calls", ()))


def _with_own_answers(run_tool: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(run_tool)
    def run(tool: BaseTool, *args: Any, **options: Any) -> Any:
        config, calls = options.get("config") or {}, _calls.get(None)
        if calls and CONFIG_KEY_SCRATCHPAD in (task := config.get("configurable", {})):
            own = calls.apart(task, tool.name, options.get("tool_call_id"))
            options["config"] = {**config, "configurable": own}
        return run_tool(tool, *args, **options)

    return run


class _NothingToSave:
    """A future that is done, for a graph that waits in either way."""

    def result(self) -> None:
        return None

    def __await__(self) -> Iterator[None]:
        return iter(())
