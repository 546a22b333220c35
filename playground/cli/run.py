"""`agent-playground run`."""

from __future__ import annotations

import json
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from playground import terminal
from playground.choices import read_arguments, read_setup
from playground.cli.options import add_tools, file_errors, own_code_options
from playground.own.config import resolve
from playground.own.remote import add_url
from playground.refusal import Refusal
from playground.settings import DEFAULT_SETUP, MAX_TITLE, checked_text, load_environment
from playground.sharing import recording
from playground.wording import word

if TYPE_CHECKING:
    from playground.engine.conversation import Conversation


@click.command()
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
        add_tools(tools_from, mcp, wait=True)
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
                with file_errors(save):
                    save.write_text(text, encoding="utf-8")
    except Refusal as refusal:
        if not as_json:
            raise
        result.outcome, result.error = "error", word(refusal.code, refusal.facts)
    if as_json:
        click.echo(json.dumps(vars(result), ensure_ascii=False, indent=2))
    sys.exit(0 if result.outcome == "answered" else 1)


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
