"""The example graphs take the paths that they state, under plain LangGraph."""

import asyncio
import os
import shutil
from collections import defaultdict

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from playground.agent.graph_sources.project import add_config
from playground.agent.graph_sources.python_file import add_file
from playground.agent.graph_sources.registry import OWN
from playground.agent.user_code.modules import load_module, own_files
from tests.fakes.chat_server import FakeChat
from tests.fixtures.own.projects import EXAMPLES, SHAPES, write  # noqa: F401

# ruff: noqa: F811


@pytest.mark.parametrize("file", SHAPES, ids=lambda file: file.stem)
def test_each_shape_takes_its_path(write, file):
    graph, shape = OWN[add_file(str(file))].load(), load_module(file)
    assert graph is shape.graph
    if answers := getattr(shape, "ANSWERS", []):
        graph = graph.copy({"checkpointer": InMemorySaver()})
    first = {"messages": [("user", shape.INPUT)]} if isinstance(shape.INPUT, str) else shape.INPUT
    config, context = {"configurable": {"thread_id": "1"}}, getattr(shape, "CONTEXT", None)
    steps = defaultdict(dict)
    for given in [first, *(Command(resume=answer) for answer in answers)]:
        for event in graph.stream(given, config, context=context, stream_mode="debug"):
            if event["type"] == "task":
                steps[event["step"]][event["payload"]["id"]] = event["payload"]["name"]
    assert [sorted(tasks.values()) for tasks in steps.values()] == shape.PATH


def test_the_largest_shape_has_forty_nodes(write):
    assert len(load_module(EXAMPLES / "shapes/forty_nodes.py").builder.nodes) == 40


def test_a_project_like_the_react_agent_template_runs_and_follows_a_save(write):
    def ask():
        chat.call(("search", {"query": "tea"}))
        chat.say("Two notes.")
        run = (
            OWN["agent"].load().astream({"messages": [("user", "Tea?")]}, context={}, stream_mode="messages")
        )

        async def finish():
            return "".join([message.text async for message, _metadata in run])

        return asyncio.run(finish())

    shutil.copytree(EXAMPLES / "react_agent", "project")
    os.environ.pop("MODEL", None)
    with FakeChat("openai") as chat:
        write({"project/.env": "".join(f"{name}={value}\n" for name, value in chat.environment.items())})
        assert add_config("project/langgraph.json") == ["agent"]
        assert ask() == '{"results": ["Note 1 on tea", "Note 2 on tea"]}Two notes.'
        assert "src/react_agent/prompts.py" in own_files()
        write({"project/src/react_agent/prompts.py": "SYSTEM_PROMPT = 'Be brief.'"})
        ask()
        assert chat.bodies[-1]["messages"][0]["content"] == "Be brief."
