"""A conversation on one of the user's own graphs."""

import json
from dataclasses import replace

import pytest

from playground.agent.graph_sources.python_file import add_file
from playground.agent.user_code.modules import load_module
from tests.driving import Driver
from tests.fixtures.own.projects import EXAMPLES

HEAD = """
import operator, sys, threading
from typing import Annotated, Any, TypedDict
from langchain_core.messages import AIMessage, ToolMessage
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import Command
"""


class OwnDriver(Driver):
    def __init__(self, library, graph, context=None, **setup):
        super().__init__(library.new("local"), graph=graph, step_limit=1000, **setup)
        self.context = context or {}

    @property
    def caller(self):
        return replace(super().caller, context=self.context)

    @property
    def supersteps(self):
        steps = (step for step in self.frame.turn if step.is_work and step.finished and not step.within)
        return [sorted(task.node for task in step.tasks) for step in steps]

    @property
    def found(self):
        return {(edge.source, edge.target) for edge in self.frame.topology.edges if edge.found}

    def give(self, input):
        return self.ask(input if isinstance(input, str) else json.dumps(input))


def shape(library, name, **setup):
    """A driver for the example, and its module."""
    file = EXAMPLES / "shapes" / f"{name}.py"
    graph, module = add_file(str(file)), load_module(file)
    return OwnDriver(library, graph, getattr(module, "CONTEXT", None), **setup), module


@pytest.fixture
def own(library, write):
    def own(source, **setup):
        write({"mine.py": HEAD + source})
        return OwnDriver(library, add_file("mine.py:graph"), **setup)

    return own
