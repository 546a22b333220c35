"""The `agent-playground` command: serve the app, or run questions in the terminal."""

from __future__ import annotations

import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING

import click
from babel import default_locale

from playground import i18n, terminal
from playground.choices import read_arguments, read_setup
from playground.export.command import export
from playground.own.config import add_config, resolve
from playground.own.local import add_file
from playground.own.mcp import add_mcp
from playground.own.remote import add_url
from playground.own.tools import add_tools_from
from playground.refusal import Refusal
from playground.settings import DEFAULT_SETUP, MAX_TITLE, checked_text, load_environment
from playground.sharing import link, recording
from playground.trace.frame import Frame
from playground.wording import word

if TYPE_CHECKING:
    from playground.engine.conversation import Conversation

PACKAGE = Path(__file__).parent
APP = PACKAGE / "app" / "app.py" if (PACKAGE / "app").is_dir() else PACKAGE.parent / "app.py"


class ServeByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A first word that could be a mistyped command is left for click to refuse."""
        is_for_serve = not args or (not args[0].isalpha() and args[0] not in ("--help", "--version"))
        return super().parse_args(ctx, ["serve", *args] if is_for_serve else args)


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


@click.group(cls=ServeByDefault)
@click.version_option(package_name="agent-playground")
def main() -> None:
    """Watch a LangGraph agent run. With no command, serves the app."""
    i18n.language.set(i18n.known(default_locale("LC_MESSAGES") or "") or "en")


@main.command(context_settings={"ignore_unknown_options": True})
@own_code_options
@click.argument("words", metavar="[FILE.py:GRAPH]... [FLAGS]...", nargs=-1, type=click.UNPROCESSED)
def serve(words: tuple[str, ...], config: Path | None, url: str | None, **tools: tuple[Path, ...]) -> None:
    """Serve the app on this machine, with your own graphs. FLAGS go to Streamlit: --server.port 8600."""
    from streamlit.web.cli import main as streamlit

    from playground.ui.warming import before_first_page

    flags: list[str] = []
    with terminal.explained():
        with suppress(Refusal):  # the page says what is wrong with it
            load_environment(Path.cwd())
        for word_ in words:
            is_value = bool(flags) and flags[-1].startswith("-") and "=" not in flags[-1]
            if is_value or word_.startswith("-"):
                flags.append(word_)
            else:
                add_file(word_)
        if config:
            add_config(config)
        if url:
            add_url(url)
        _add_tools(**tools, wait=False)
    os.environ.setdefault("STREAMLIT_SERVER_ADDRESS", "127.0.0.1")
    before_first_page()
    streamlit(["run", str(APP), *flags], prog_name="agent-playground")


@main.command()
@click.argument("questions", nargs=-1, required=True)
@click.option("--graph", metavar="NAME|FILE.py:GRAPH", help="Default: agent_loop, or the first of your own.")
@own_code_options
@click.option("--context", metavar="JSON", help="The runtime context of your own graph.")
@click.option("--model", metavar="PROVIDER:MODEL", help="Default: demo.")
@click.option("--tools", metavar="A,B", help="Default: get_weather,calculate.")
@click.option(
    "--step-limit", metavar="N", help="LangGraph's recursion_limit. Default: 25, or 1000 for your own graph."
)
@click.option("--conversation", "title", metavar="NAME", help="Start or continue a stored conversation.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object instead of the steps.")
@click.option("--save", type=click.Path(dir_okay=False, path_type=Path), help="Write the trace to this file.")
@terminal.explained()
def run(
    questions: tuple[str, ...],
    title: str | None,
    as_json: bool,
    save: Path | None,
    config: Path | None,
    url: str | None,
    tools_from: tuple[Path, ...],
    mcp: tuple[Path, ...],
    context: str | None,
    **flags: str | None,
) -> None:
    """Ask QUESTIONS in turn, in one conversation. Exits with 0 only if the last is answered."""
    sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    result = terminal.Result()
    try:
        load_environment(Path.cwd())
        served = add_url(url) if url else [None]
        flags["graph"] = resolve(flags["graph"], config) or served[0]
        _add_tools(tools_from, mcp, wait=True)
        chosen = {name: text for name, text in flags.items() if text is not None}
        if refusals := read_setup(chosen)[1]:
            raise refusals[0]
        with _conversation(title) as conversation:
            tip = conversation.branch().tip
            setup = read_setup(chosen, terminal.unattended(tip.setup) if tip else DEFAULT_SETUP)[0]
            result = terminal.ask_in_turn(
                conversation, setup, questions, as_json, read_arguments(context or "{}")
            )
            if save and (branch := conversation.branch()).tip:
                text = recording.dump(recording.Recording(branch.trace, branch.tip.number, branch.last))
                with _file_errors(save):
                    save.write_text(text, encoding="utf-8")
    except Refusal as refusal:
        if not as_json:
            raise
        result.outcome, result.error = "error", word(refusal.code, refusal.facts)
    if as_json:
        click.echo(json.dumps(vars(result), ensure_ascii=False, indent=2))
    sys.exit(0 if result.outcome == "answered" else 1)


@main.command("link")
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--base-url", metavar="URL", default="http://localhost:8501", show_default=True, help="Any playground."
)
@click.option("--last-turn", is_flag=True, help="Leave out the earlier turns.")
def print_link(file: Path, base_url: str, last_turn: bool) -> None:
    """Print the link that replays a trace FILE."""
    with terminal.explained():
        with _file_errors(file), file.open("rb") as stream:
            loaded = recording.load(stream.read(recording.MAX_FILE_BYTES + 1))
        click.echo(
            link.address(base_url, link.pack(link.for_link(Frame(loaded.branch, loaded.position), last_turn)))
        )


main.add_command(export)


def _add_tools(tools_from: tuple[Path, ...], mcp: tuple[Path, ...], wait: bool) -> None:
    for path in tools_from:
        add_tools_from(path)
    for path in mcp:
        add_mcp(path, wait)


@contextmanager
def _file_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refusal("bad_file", file=str(path), detail=str(error.strerror)) from error


@contextmanager
def _conversation(title: str | None) -> Iterator[Conversation]:
    """Without a title, nothing is kept. The engine is imported late, so that `--help` is quick."""
    from playground.engine.library import Library
    from playground.engine.storage.store import Store, open_store
    from playground.engine.visitors import LOCAL_OWNER

    if title is None:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            yield Library(Store(Path(folder), in_memory=True)).new(LOCAL_OWNER)
    elif title := checked_text(title).strip():
        yield Library(open_store()).named(title[:MAX_TITLE], LOCAL_OWNER)
    else:
        raise Refusal("empty_title")
