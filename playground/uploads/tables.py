"""Tables from the rows of a sheet: each with names, types, and notes on all that was not plain."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from playground.refusal import Refusal
from playground.uploads.columns import Column, ColumnReader, Habits, Reading, habits
from playground.uploads.footers import footer_start
from playground.uploads.headers import blocks, header
from playground.uploads.neighbours import sides, signs_of_another
from playground.uploads.notes import Note
from playground.uploads.rows import Row, Sheet, about_rows
from playground.uploads.totals import find_totals

MAX_COLUMNS = 500
MAX_NAME = 60


class Table(NamedTuple):
    name: str
    columns: list[Column]
    notes: list[Note]


def unique(name: str, taken: Collection[str]) -> str:
    """`taken` is in lower case, since SQLite ignores case in names."""
    candidates = (f"{name}_{number}" if number > 1 else name for number in range(1, len(taken) + 2))
    return next(each for each in candidates if each.lower() not in taken)


def from_sheet(sheet: Sheet, file: str) -> Iterator[Table]:
    """The largest comes first, and so gets the plain name."""
    if any(len(row.filled) > MAX_COLUMNS for row in sheet.rows if row.length > MAX_COLUMNS):
        raise Refusal("upload_too_wide", name=file, limit=MAX_COLUMNS)
    parts = [(span, rows) for span, side in sides(sheet.rows).items() for rows in blocks(side)]
    for span, rows in sorted(parts, key=lambda part: sum(len(row.filled) for row in part[1]), reverse=True):
        columns, notes = _table(rows, sheet.separator, file)
        if len(span) < len(sheet.rows[0].cells):
            notes.insert(0, Note("one_side", {"first": str(span.start + 1)}))
        if sum(other == span for other, _rows in parts) > 1:
            notes.insert(0, Note("one_of_several", {"first": str(rows[0].line), "last": str(rows[-1].line)}))
        yield Table(sheet.name, columns, notes)


def _table(rows: list[Row], separator: str, file: str) -> tuple[list[Column], list[Note]]:
    titles, head, body, notes = header(rows)
    end = footer_start(body)
    body, footer = body[:end], body[end:]
    if separator:
        _refuse_ragged(body, max(row.length for row in head or body[:1]), file)
    used = [at for at, title in enumerate(titles) if title or any(row.cells[at] for row in body)]
    if len(used) > MAX_COLUMNS:
        raise Refusal("upload_too_wide", name=file, limit=MAX_COLUMNS)
    if len(used) < len(titles):
        body = [row._replace(cells=[row.cells[at] for at in used]) for row in body]
    names = _names([titles[at] for at in used])
    usual = habits(zip(names, zip(*(row.cells for row in body[:1000]), strict=True), strict=False), separator)

    readings = [_read(name, at, body, usual) for at, name in enumerate(names)]
    totals = find_totals(body, readings)
    left_out = totals.sure | totals.likely
    remarks, derived = _after_last_total(body, readings, left_out)
    for code, places in {
        "totals": totals.sure,
        "likely_totals": totals.likely,
        "possible_totals": totals.possible,
        "unproven_totals": totals.unproven,
        "after_total": derived - totals.unproven,
    }.items():
        notes += about_rows(code, (body[at] for at in sorted(places)))
    notes += about_rows("footer", [*(body[at] for at in sorted(remarks)), *footer])
    if left_out := left_out | remarks:
        body = [row for at, row in enumerate(body) if at not in left_out]
        for at, name in enumerate(names):
            readings[at] = _without(readings[at], left_out) or _read(name, at, body, usual)
    notes += signs_of_another(body, readings, used) + _doubts(body, readings)
    return _columns(readings), notes + [note for each in readings for note in each.notes]


def _refuse_ragged(body: list[Row], width: int, file: str) -> None:
    for row in body:
        if any(row.cells[width:]):
            raise Refusal("upload_ragged", name=file, line=row.line, found=row.length, wanted=width)


def _names(titles: list[str]) -> list[str]:
    names: dict[str, str] = {}
    for position, title in enumerate(titles, 1):
        name = unique(" ".join(title.replace("\0", "").split())[:MAX_NAME] or f"column_{position}", names)
        names[name.lower()] = name
    return list(names.values())


def _read(name: str, at: int, body: list[Row], usual: Habits) -> Reading:
    cells, lines = [row.cells[at] for row in body], [row.line for row in body]
    return ColumnReader(name, cells, lines, usual, is_first=not at).read()


def _without(reading: Reading, left_out: set[int]) -> Reading | None:
    """None if the column must be read again, since the label of a total or an average may have swayed it."""
    kind, (column, *_copy), notes = reading
    values = [value for at, value in enumerate(column.values) if at not in left_out]
    has_fractions = any(isinstance(value, float) and not value.is_integer() for value in values)
    if kind == "text" or notes or (column.type == "REAL" and not has_fractions):
        return None
    return Reading(kind, [column._replace(values=values)], [])


def _columns(readings: Sequence[Reading]) -> list[Column]:
    """The copies of text come last, so that the file's own columns keep their places."""
    columns: dict[str, Column] = {}
    for column in [each.columns[0] for each in readings] + [c for each in readings for c in each.columns[1:]]:
        name = unique(column.name, columns)
        columns[name.lower()] = column._replace(name=name)
    return list(columns.values())


def _after_last_total(
    body: list[Row], readings: Sequence[Reading], totals: set[int]
) -> tuple[set[int], set[int]]:
    """The few rows that follow it: remarks, which have no amounts, and rows that have."""
    after = range(max(totals, default=len(body)) + 1, len(body))
    if len(after) > min(10, len(body) - len(after)) or min(totals, default=0) == 0:
        return set(), set()
    amounts = [each.columns[0].values for each in readings if each.kind == "number"]
    derived = {at for at in after if any(values[at] is not None for values in amounts)}
    return {at for at in after if at > max(derived, default=0)}, derived


def _doubts(body: list[Row], readings: Sequence[Reading]) -> list[Note]:
    """Layouts that are made for the eye, and look the same as missing values."""
    if len(readings) < 2 or not body:
        return []
    kind, (first, *_copy), _notes = readings[0]
    lone = [row for row in body if row.cells[0] and not any(row.cells[1:])]
    if len(readings) == 2:  # here a lone cell is most often a missing value, except at the end
        is_new = kind == "text" and first.values.count(first.values[-1]) == 1
        lone = [row for row in lone if row.follows_gap or (row is body[-1] and is_new)]
    notes = about_rows("lone_cells", lone)
    blanks = sum(value is None for value in first.values)
    if kind != "number" and first.values[0] is not None and 4 * blanks >= len(body):
        notes.append(Note("blank_labels", {"column": first.name}))
    return notes
