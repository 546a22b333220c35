"""What several commands share: the options for the user's own code, and errors of files."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path

import click

from playground.agent.tool_sources.mcp import add_mcp
from playground.agent.tool_sources.own import add_tools_from
from playground.refusal import Refusal


def own_code_options(command: Callable[..., None]) -> Callable[..., None]:
    file = click.Path(path_type=Path)
    options = [
        click.option(
            "--config", type=file, metavar="FILE", help="A langgraph.json, whose graphs are offered."
        ),
        click.option("--url", metavar="URL", help="A running LangGraph server, whose graphs are offered."),
        click.option(
            "--tools-from", type=file, metavar="FILE", multiple=True, help="A file of @tool functions."
        ),
        click.option("--mcp", type=file, metavar="FILE", multiple=True, help="A JSON file with mcpServers."),
    ]
    return reduce(lambda inner, option: option(inner), reversed(options), command)


def add_tools(tools_from: tuple[Path, ...], mcp: tuple[Path, ...], wait: bool) -> None:
    for path in tools_from:
        add_tools_from(path)
    for path in mcp:
        add_mcp(path, wait)


@contextmanager
def file_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refusal("bad_file", file=str(path), detail=str(error.strerror)) from error
