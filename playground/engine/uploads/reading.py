"""Read one uploaded file, in a process of its own: a small file can make a parser use any time or memory."""

import faulthandler
import json
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from playground.engine.uploads.passages import Passage, from_pdf, from_text
from playground.engine.uploads.tables import Table, from_csv, from_workbook
from playground.engine.uploads.values import Column
from playground.refusal import Refusal

TEXT, CSV, WORKBOOKS = (".txt", ".md", ".markdown"), (".csv", ".tsv"), (".xlsx", ".xlsm", ".xls")
SUFFIXES = (*TEXT, ".pdf", *CSV, *WORKBOOKS)
ENCODINGS = ["utf_8", "utf_16", "utf_32", "gb18030", "cp1252"]
MAX_MEMORY = 1024  # megabytes

_places = threading.Semaphore(2)


class Limits(NamedTuple):
    files: int
    megabytes: int  # of a file, and millions of characters in what is read from it
    cells: int
    seconds: float


class Content(NamedTuple):
    passages: list[Passage]
    tables: list[Table]


def suffix(name: str) -> str:
    return "." + name.rpartition(".")[2].lower()


def decoded(data: bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    text = from_bytes(data, cp_isolation=ENCODINGS).best()
    if text is None or "\0" in str(text):
        raise Refusal("upload_not_text", name=name)
    return str(text).removeprefix("\ufeff")


def read(name: str, data: bytes, limits: Limits) -> Content:
    passages, tables = [], []
    if suffix(name) in TEXT:
        passages = from_text(decoded(data, name))
    elif suffix(name) in CSV:
        tables = from_csv(decoded(data, name), name, limits.cells)
    elif suffix(name) in WORKBOOKS:
        tables = from_workbook(data, name, limits.cells)
    else:
        passages = list(from_pdf(data, name))
    if not (passages or tables):
        raise Refusal("upload_empty", name=name)
    cells = (value for table in tables for column in table.columns for value in column.values)
    length = sum(len(each) for each in (*cells, *(each.text for each in passages)) if isinstance(each, str))
    if length > limits.megabytes * 2**20:
        raise Refusal("upload_too_long", name=name, limit=limits.megabytes)
    return Content(passages, tables)


def read_apart(name: str, data: bytes, limits: Limits) -> Content:
    if not _places.acquire(timeout=limits.seconds):
        raise Refusal("upload_busy", name=name)
    try:
        done = subprocess.run(
            [sys.executable, "-m", __name__, json.dumps([name, limits])],
            input=data,
            capture_output=True,
            timeout=limits.seconds,
            cwd=Path(__file__).parents[3],  # where `playground` is, installed or not
        )
    except subprocess.TimeoutExpired:
        raise Refusal("upload_slow", name=name, seconds=f"{limits.seconds:g}") from None
    finally:
        _places.release()
    if done.returncode:
        raise Refusal("upload_overwhelming", name=name)
    reply = json.loads(done.stdout)
    if isinstance(reply, dict):
        raise Refusal(reply["code"], **reply["facts"])
    passages, tables = reply
    return Content(
        [Passage(*each) for each in passages],
        [Table(title, [Column(*each) for each in columns]) for title, columns in tables],
    )


def main() -> None:
    name, limits = json.loads(sys.argv[1])
    limits = Limits(*limits)
    faulthandler.dump_traceback_later(2 * limits.seconds, exit=True)  # in case the app dies first
    with suppress(ImportError, ValueError, OSError):  # Windows and macOS have no such limit
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY * 2**20,) * 2)
    try:
        reply: object = read(name, sys.stdin.buffer.read(), limits)
    except Refusal as refusal:
        reply = {"code": refusal.code, "facts": refusal.facts}
    sys.stdout.buffer.write(json.dumps(reply, ensure_ascii=False).encode(errors="replace"))


if __name__ == "__main__":
    main()
