"""Options that cannot apply to the chosen graph are refused, before anything runs or is paid for."""

from collections.abc import Collection, Iterable
from pathlib import Path

import click

from playground.agent.graph_sources.registry import find_graph, graph_names
from playground.agent.tool_sources.own import SOURCES, own_tools
from playground.hosting.person import the_owner
from playground.refusal import Refusal
from playground.trace.events import Setup

PICKERS = ("--model", "--tools", "--tools-from", "--mcp")


def given_options() -> set[str]:
    """Those on this command line, such as `--model`."""
    command = click.get_current_context()
    given = (each for each in command.command.params if command.params[each.name or ""] not in (None, ()))
    return {parameter.opts[0] for parameter in given}


def check_graph(graph: str, given: Collection[str]) -> None:
    source = find_graph(graph)
    if graph not in graph_names(the_owner()):
        raise Refusal("stored_graph_missing", name=graph)
    options = [option for option in PICKERS if option in given]
    if options and source.fixed_graph():
        raise Refusal("graph_brings_its_own", option=", ".join(options), name=graph)
    if "--context" in given and not source.reads_context():
        raise Refusal("graph_has_no_context", name=graph)


def check_tool_files(setup: Setup, paths: Iterable[Path]) -> None:
    """A file only offers its tools, so it does nothing unless one of them is chosen."""
    offered = own_tools()
    for path in paths:
        sources = [source for source in SOURCES if source.path == path.expanduser().resolve()]
        names = [name for name, tool in offered.items() if tool.source in sources]
        if set(names).isdisjoint(setup.tools):
            if problem := next((source.problem for source in sources if source.problem), None):
                raise problem
            raise Refusal("no_tool_chosen", file=path.name, known=",".join(names))
