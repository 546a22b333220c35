"""PostgreSQL's saver keeps a state's plain values as JSONB, which cannot hold all of Python's."""

import asyncio
from http import HTTPMethod
from typing import Any, TypedDict

from langgraph.graph import START, StateGraph

from playground.storage.opening import open_checkpointer
from tests.driving import on_both_databases

VALUES = {"nul": "a\0b", "nan": float("nan"), "inf": float("-inf"), "large": 1e22, "enum": HTTPMethod.GET}


@on_both_databases
def test_a_states_plain_values_come_back_as_they_were_steps_later(library):
    builder = StateGraph(TypedDict("State", dict.fromkeys(VALUES, Any)))
    builder.add_sequence([("write", lambda state: VALUES), ("idle", lambda state: {})])
    saver = open_checkpointer(library.store, library.new("local").id, trusting=True)
    graph, config = builder.add_edge(START, "write").compile(saver), {"configurable": {"thread_id": "a"}}
    asyncio.run(graph.ainvoke({}, config))
    assert repr(asyncio.run(graph.aget_state(config)).values) == repr(VALUES)
