"""What several commands share: the options for the user's own code, and errors of files."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from playground.agent.tool_sources.registry import add_sources, options
from playground.agent.tool_sources.source import ToolSource
from playground.refusal import Refusal

Command = Callable[..., None]
FILE = click.Path(path_type=Path)


def own_code_options(command: Command) -> Command:
    url = click.option("--url", metavar="URL", help="A running LangGraph server, whose graphs are offered.")
    config = click.option(
        "--config", type=FILE, metavar="FILE", help="A langgraph.json, whose graphs are offered."
    )
    return config(url(tool_options(command)))


def tool_options(command: Command, for_export: bool = False) -> Command:
    """One for each kind of tool source. The command takes them as `**flags`, and calls `add_tools`."""
    for each in reversed(options().values()):
        if each.can_export or not for_export:
            kind = FILE if each.metavar == "FILE" else str
            add = click.option(each.flag, type=kind, metavar=each.metavar, multiple=True, help=each.help)
            command = add(command)
    return command


def add_tools(wait: bool) -> list[tuple[str, Sequence[ToolSource]]]:
    """Adds the sources that this command line names. Returns each file or address with its sources."""
    given = click.get_current_context().params
    return [
        (value.name if isinstance(value, Path) else value, add_sources(flag, value, wait))
        for flag, option in options().items()
        for value in given.get(option.parameter, ())
    ]


@contextmanager
def file_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refusal("bad_file", file=str(path), detail=str(error.strerror)) from error
