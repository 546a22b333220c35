"""`agent-playground export`."""

from pathlib import Path

import click

from playground.agent.choices import read_setup
from playground.agent.tool_sources.own import add_tools_from, own_tools
from playground.cli.applying import check_graph, check_tool_files, given_options
from playground.cli.gated import gated
from playground.cli.terminal import explained, printable
from playground.i18n import _
from playground.settings import load_environment


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--graph", metavar="NAME", help="Default: agent_loop.")
@click.option("--model", metavar="PROVIDER:MODEL", help="Default: demo.")
@click.option("--tools", metavar="A,B", help="Default: get_weather,calculate.")
@click.option(
    "--tools-from",
    type=click.Path(path_type=Path),
    metavar="FILE",
    multiple=True,
    help="A file of @tool functions.",
)
def export(folder: Path, tools_from: tuple[Path, ...], **flags: str | None) -> None:
    """Write a project that runs without the playground. DIR must be new or empty."""
    from playground.export.project import make_project

    with explained():
        load_environment(Path.cwd())
        for path in tools_from:
            add_tools_from(path)
        setup, refusals = read_setup({name: text for name, text in flags.items() if text is not None})
        if refusals:
            raise refusals[0]
        check_graph(setup.graph, given_options())
        check_tool_files(setup, tools_from)
        with gated() as gate:
            project = make_project(setup, gate, own_tools=own_tools())
            project.write(folder)
    done = _(
        "Wrote the project to {folder}. Its README says how to run it.", folder=click.format_filename(folder)
    )
    click.echo(printable("\n".join([done, *project.notes])))
