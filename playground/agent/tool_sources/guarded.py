"""One of the owner's tools, made to work in any graph.

It shows a graph only the parameters that a model fills in, and runs the tool in a `ToolNode` of its own.
That supplies the state, store and runtime even where the graph calls its tools by hand.
"""

from collections.abc import Callable
from typing import Any

from langchain_core.messages import ToolMessage, convert_to_messages
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt import ToolNode
from langgraph.prebuilt.tool_node import ToolInvocationError
from langgraph.types import Command

from playground.agent.messages import plain
from playground.agent.tool_sources.own import OwnTool
from playground.agent.user_code.tracebacks import blame, describe
from playground.graphs import GRAPHS
from playground.loop import on_users_loop
from playground.settings import MAX_RESULT, checked_text

LONGEST_ERROR = 2000


class GuardedTool(BaseTool):
    inner: BaseTool
    graph: str
    redact: Callable[[str], str]

    def _run(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError("The playground runs graphs asynchronously.")

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return await on_users_loop(self._call(input, config, **kwargs))

    async def _call(self, input: Any, config: RunnableConfig | None, **kwargs: Any) -> Any:
        if not (isinstance(input, dict) and input.get("type") == "tool_call"):
            return await self.inner.ainvoke(input, config, **kwargs)
        results: list[Any] = []

        async def keep(request: Any, execute: Any) -> ToolMessage:
            try:
                results.append(await execute(request))
            except GraphBubbleUp:  # interrupt() pauses the graph by raising
                raise
            except (Exception, SystemExit) as error:
                results.append(self._error(input, _explained(error)))
            return ToolMessage("", tool_call_id=input["id"])

        node = ToolNode([self.inner], name=f"run {self.name}", handle_tool_errors=False, awrap_tool_call=keep)
        await node.ainvoke([{**input, "name": self.inner.name}], config)
        [result] = results
        if not isinstance(result, ToolMessage) and self.graph in GRAPHS and GRAPHS[self.graph].reads_results:
            result = _message_in(result) or self._error(
                input,
                f"{self.name} ran, but the graph {self.graph} cannot follow the Command that it returned. "
                "The graphs tool_node and create_agent can.",
            )
        return self._finished(result) if isinstance(result, ToolMessage) else result

    def _error(self, call: Any, text: str) -> ToolMessage:
        text = self.redact(text)[:LONGEST_ERROR]
        return ToolMessage(f"Error: {text}", tool_call_id=call["id"], status="error")

    def _finished(self, result: ToolMessage) -> ToolMessage:
        content = result.content
        if isinstance(content, str):
            cut = f"\n[cut: the result had {len(content):,} characters]" if len(content) > MAX_RESULT else ""
            content = checked_text(content[: MAX_RESULT - len(cut)] + cut, MAX_RESULT)
        return result.model_copy(
            update={"name": self.name, "content": content, "artifact": _storable(result.artifact)}
        )


def guarded(own: OwnTool, graph: str, redact: Callable[[str], str]) -> BaseTool:
    return GuardedTool(
        name=own.name,
        description=own.tool.description,
        args_schema=own.schema["parameters"],
        return_direct=own.tool.return_direct,
        inner=own.tool,
        graph=graph,
        redact=redact,
    )


def _explained(error: BaseException) -> str:
    if isinstance(error, ToolInvocationError):  # any of pydantic's errors, also from inside the tool
        if not blame(error):
            return error.message
        error = error.source
    return describe(error) + (f" (at {place})" if (place := blame(error)) else "")


def _storable(artifact: object) -> object:
    """A tool that was never run with a checkpointer may return what no checkpoint can hold."""
    try:
        JsonPlusSerializer().dumps_typed(artifact)
    except TypeError:
        return plain(artifact)
    return artifact


def _message_in(result: object) -> ToolMessage | None:
    """The result, if adding it is all that a Command does."""
    if not isinstance(result, Command) or result.goto or not isinstance(result.update, dict):
        return None
    messages = convert_to_messages(result.update.get("messages", []))
    only = len(result.update) == len(messages) == 1
    return messages[0] if only and isinstance(messages[0], ToolMessage) else None
