"""Options that cannot apply to the chosen graph are refused, before anything runs or is paid for."""

from collections.abc import Collection, Iterable, Sequence

import click

from playground.agent.graph_sources.registry import find_graph, graph_names
from playground.agent.tool_sources.registry import offered_tools, options
from playground.agent.tool_sources.source import ToolSource
from playground.hosting.person import the_owner
from playground.refusal import Refusal
from playground.trace.events import Setup


def given_options() -> set[str]:
    """Those on this command line, such as `--model`."""
    command = click.get_current_context()
    given = (each for each in command.command.params if command.params[each.name or ""] not in (None, ()))
    return {parameter.opts[0] for parameter in given}


def check_graph(graph: str, given: Collection[str]) -> None:
    source = find_graph(graph)
    if graph not in graph_names(the_owner()):
        raise Refusal("stored_graph_missing", name=graph)
    pickers = [option for option in ("--model", "--tools", *options()) if option in given]
    if pickers and source.fixed_graph():
        raise Refusal("graph_brings_its_own", option=", ".join(pickers), name=graph)
    if "--context" in given and not source.reads_context():
        raise Refusal("graph_has_no_context", name=graph)


def check_tools_chosen(setup: Setup, added: Iterable[tuple[str, Sequence[ToolSource]]]) -> None:
    """A file only offers its tools, so it does nothing unless one of them is chosen."""
    offered = offered_tools(the_owner())
    for file, sources in added:
        names = [name for name, tool in offered.items() if tool.source in sources]
        if set(names).isdisjoint(setup.tools):
            if problem := next((source.problem for source in sources if source.problem), None):
                raise problem
            raise Refusal("no_tool_chosen", file=file, known=",".join(names))
