"""Configuration from the environment, the limits on input, and the default setup."""

import io
import os
import re
import time
import tomllib
from collections.abc import Mapping
from pathlib import Path

import chardet
from dotenv import dotenv_values
from platformdirs import user_data_path

from playground.refusal import Refusal
from playground.tools import DEFAULT_TOOLS
from playground.trace.events import Setup

MAX_TEXT = 200_000  # characters in a question, a prompt or an edit
MAX_RESULT = 2_000_000  # characters that one of the owner's tools returns
MAX_NESTING = 50  # levels in typed JSON
MAX_STEP_LIMIT = 1000
MAX_TITLE = 100
MAX_CONFIG_BYTES = 1_000_000
DOTENV, SECRETS = ".env", ".streamlit/secrets.toml"

DEFAULT_SETUP = Setup(
    tools=DEFAULT_TOOLS,
    system_prompt="You are a helpful assistant. Use the tools when they help. Answer in the user's language.",
)


def load_environment(folder: Path) -> None:
    """Add the folder's secrets and `.env` to the environment, where LangSmith and graphs also look."""
    for name in [name for name in os.environ if name.upper().startswith("PLAYGROUND_")]:
        _add_variable(name, os.environ[name])  # for its spelling in capitals
    found: dict[str, tuple[Path, object]] = {}
    try:
        for path, read in ((folder / DOTENV, read_dotenv), (folder / SECRETS, read_secrets)):
            if path.is_file():
                found |= {name: (path, value) for name, value in read(path).items() if value != ""}
        for name in found:
            path, value = found[name]
            _add_variable(name, value)
    except (OSError, ValueError) as error:  # also a value that this system's locale cannot spell
        raise Refusal("bad_config", file=path.name, detail=str(error)) from error


def _add_variable(name: str, value: object) -> None:
    if isinstance(value, list):
        value = ",".join(map(str, value))
    if not isinstance(value, dict | None) and value != "" and value is not False:
        for spelling in {name, name.upper()}:
            os.environ[spelling] = os.environ.get(spelling) or str(value)


def read_config(path: Path) -> str:
    """UTF-8, or UTF-16 with its mark. These files are too short to tell code pages apart."""
    try:
        if path.stat().st_size > MAX_CONFIG_BYTES:
            raise Refusal("config_too_large", file=str(path), limit=MAX_CONFIG_BYTES)
        data = path.read_bytes()
    except OSError as error:
        raise Refusal("bad_file", file=str(path), detail=error.strerror or str(error)) from error
    known = ["ascii", "utf-8", "utf-8-sig", "utf-16"]
    found = chardet.detect(data, max_bytes=MAX_CONFIG_BYTES, include_encodings=known, no_match_encoding=None)
    if not found["encoding"] or "\0" in (text := data.decode(found["encoding"], "replace")):
        raise Refusal("config_not_text", file=str(path))
    return text


def read_dotenv(path: Path) -> dict[str, str | None]:
    return dotenv_values(stream=io.StringIO(read_config(path), newline=None))


def read_secrets(path: Path) -> dict[str, object]:
    return tomllib.loads(read_config(path))


def data_dir() -> Path:
    chosen = os.environ.get("PLAYGROUND_DATA_DIR", "").strip()
    return Path(chosen).expanduser() if chosen else user_data_path("agent-playground", appauthor=False)


def stall_seconds() -> float:
    return _positive_number("PLAYGROUND_STALL_SECONDS", "90")


def reply_seconds() -> float:
    """How long one reply of a model may go on."""
    return _positive_number("PLAYGROUND_REPLY_SECONDS", "900")


def tool_seconds() -> float:
    """How long an MCP server may take to start or to answer, and a tool that is tried alone."""
    return _positive_number("PLAYGROUND_TOOL_SECONDS", "60")


def visitor_hours() -> float:
    return _positive_number("PLAYGROUND_VISITOR_HOURS", "24")


def visitor_runs() -> int:
    """How many runs all visitors together may have going in one process."""
    return whole_number(os.environ, "PLAYGROUND_VISITOR_RUNS", 40)


def _positive_number(variable: str, default: str) -> float:
    chosen = os.environ.get(variable, "").strip() or default
    if not re.fullmatch(r"[0-9]{1,6}(\.[0-9]+)?", chosen) or not float(chosen):
        raise Refusal("bad_variable", variable=variable, example=default)
    return float(chosen)


def whole_number(environ: Mapping[str, str], variable: str, default: int, least: int = 1) -> int:
    chosen = environ.get(variable, "").strip() or str(default)
    if not re.fullmatch(r"[0-9]{1,9}", chosen) or int(chosen) < least:
        raise Refusal("bad_variable", variable=variable, example=str(default))
    return int(chosen)


def utc_day(seconds: float) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(max(seconds, 0)))


def checked_text(text: str, limit: int = MAX_TEXT) -> str:
    if len(text) > limit:
        raise Refusal("too_long", length=len(text), limit=limit)
    return text.encode(errors="replace").decode()  # half a surrogate pair cannot be stored
