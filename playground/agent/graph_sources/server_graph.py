"""A graph on a LangGraph server, behind the few methods that a run uses of a local one."""

import uuid
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import aclosing
from functools import cache, lru_cache
from types import SimpleNamespace
from typing import Any

from httpx import AsyncClient, Timeout
from langchain_core.messages import AIMessageChunk
from langchain_core.runnables import RunnableConfig
from langgraph.errors import GraphRecursionError
from langgraph.graph import add_messages
from langgraph.pregel.remote import RemoteException, RemoteGraph
from langgraph.types import StateSnapshot, StateUpdate
from langgraph_sdk.client import LangGraphClient

from playground.agent.graph_sources.server_link import TIMEOUT_SECONDS, Served, connection, server_faults
from playground.agent.inputs import Keys
from playground.agent.shape import Shape
from playground.refusal import Refusal
from playground.settings import MAX_STEP_LIMIT
from playground.trace.events import END, START, Edge, Node, NodeKind, Topology


@lru_cache(maxsize=32)
def remote_shape(name: str, served: Served) -> Shape:
    inputs, context = (remote_keys(served.schemas.get(f"{each}_schema")) for each in ("input", "context"))
    topology = remote_topology(name, served)
    return Shape(topology, inputs, context, is_fixed=True, step_limit=MAX_STEP_LIMIT, has_inner_limits=True)


def remote_topology(name: str, served: Served) -> Topology:
    """A server names no routers, so each node that has a choice gets one."""
    drawn = served.drawing["edges"]
    kinds: dict[str, NodeKind] = {START: "start"}
    for node in served.drawing["nodes"]:
        is_tool = node["id"] == "tools" or "__tools" in (node.get("metadata") or {})
        kinds.setdefault(node["id"], "tool" if is_tool else "other")
    kinds[END] = "end"
    edges = []
    for edge in drawn:
        source, target = edge["source"], edge["target"]
        if edge.get("conditional"):
            if kinds[source] == "other" and kinds[target] == "tool":
                kinds[source] = "model"
            edges.append(Edge(source=source, target=(source := f"{source}|route")))
            kinds[source] = "router"
        edges.append(Edge(source=source, target=target, label=str(edge.get("data") or "")))
    labels = {START: "START", END: "END"}
    nodes = (
        Node(id=id, label=labels.get(id, id.rpartition("|")[2]), kind=kind) for id, kind in kinds.items()
    )
    return Topology(name=name, nodes=tuple(nodes), edges=tuple(dict.fromkeys(edges)), remote=True)


def remote_keys(schema: Mapping[str, Any] | None) -> Keys:
    """The server checks what is required, since its schemas require every key of a TypedDict."""
    known = (schema or {}).get("$defs", {})
    fields = (schema or {}).get("properties", {})
    return Keys({key: known.get(f.get("$ref", "").rpartition("/")[2], f) for key, f in fields.items()})


class Remote:
    def __init__(self, served: Served) -> None:
        self._url = served.url
        self._graph: Any = RemoteGraph(served.assistant, client=_client(served.url))
        self.channels = {"messages": SimpleNamespace(operator=add_messages)}
        self.checkpointer = SimpleNamespace(heads={})  # see `Checkpointer.heads`

    async def aget_state(self, config: RunnableConfig) -> StateSnapshot:
        with server_faults(self._url):
            snapshot: StateSnapshot = await self._graph.aget_state(_on_server(config))
        return snapshot

    async def aupdate_state(self, config: RunnableConfig, values: Any, as_node: str | None) -> RunnableConfig:
        with server_faults(self._url):
            saved: RunnableConfig = await self._graph.aupdate_state(_on_server(config), values, as_node)
        return saved

    async def abulk_update_state(
        self, config: RunnableConfig, steps: Sequence[Sequence[StateUpdate]]
    ) -> RunnableConfig:
        ((update, *others),) = steps
        if others:
            raise Refusal("remote_parallel_edit")
        return await self.aupdate_state(config, update.values, update.as_node)

    async def astream(self, input: Any, config: RunnableConfig, **options: Any) -> AsyncIterator[Any]:
        place = _on_server(config)
        checkpoint = place["configurable"].pop("checkpoint_id", None)
        if head := self.checkpointer.heads.get(""):
            newest = (await self.aget_state(place)).config["configurable"]["checkpoint_id"]
            checkpoint = None if newest == head else head
        # A server refuses a context beside a `configurable`. Without `on_disconnect`, it runs on after Stop.
        place = {"configurable": {"thread_id": place["configurable"]["thread_id"]}}
        options |= {"checkpoint_id": checkpoint, "on_disconnect": "cancel"}
        limit = {name: value for name, value in config.items() if name == "recursion_limit"}
        stream: Any = self._graph.astream(input, place | limit, **options)
        try:
            with server_faults(self._url):
                async with aclosing(stream):
                    async for part in stream:
                        yield _revived(part)
        except RemoteException as error:
            facts = error.args[0] if isinstance(error.args[0], dict) else {"message": error.args[0]}
            detail = f"{facts.get('error', 'Error')}: {facts.get('message', '')}"
            if facts.get("error") == GraphRecursionError.__name__:
                raise GraphRecursionError(detail) from error
            raise Refusal("remote_crash", detail=detail[:1000]) from error


@cache
def _client(url: str) -> LangGraphClient:
    """Only ever used on the shared loop. A node may be silent for long, so reading has no time limit."""
    return LangGraphClient(AsyncClient(**connection(url), timeout=Timeout(TIMEOUT_SECONDS, read=None)))


def _on_server(config: RunnableConfig) -> Any:
    """A server's thread ids are UUIDs."""
    place = {k: v for k, v in config["configurable"].items() if k in ("checkpoint_id", "checkpoint_ns")}
    thread = config["configurable"]["thread_id"]
    thread = str(uuid.uuid5(uuid.NAMESPACE_URL, thread)) if ":" in thread else thread
    return {"configurable": place | {"thread_id": thread}}


def _revived(part: dict[str, Any]) -> dict[str, Any]:
    if part["type"] != "messages" or part["data"][0].get("type") != "AIMessageChunk":
        return part
    chunk, metadata = part["data"]
    extras = chunk.get("additional_kwargs", {})
    revived = AIMessageChunk(content=chunk["content"], id=chunk.get("id"), additional_kwargs=extras)
    return part | {"data": (revived, metadata)}
