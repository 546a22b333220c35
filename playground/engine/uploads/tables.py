"""CSV files and workbooks, read into tables with a name and a type for each column."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime, time, timedelta
from itertools import islice, zip_longest
from typing import TYPE_CHECKING, NamedTuple

from playground.engine.uploads.values import HOURS, Column, decimal_mark, is_number, marks, typed
from playground.refusal import Refusal

if TYPE_CHECKING:
    from _csv import Reader

MAX_COLUMNS = 500
MAX_NAME = 60
MAX_UNPACKED = 200  # megabytes
SEPARATORS = ",;\t|"
TOTAL = re.compile(r"(?:(?:grand )?totals?|合 ?计|总 ?计)[:：]?", re.IGNORECASE)
ENCRYPTED = "EncryptedPackage".encode("utf-16-le")  # a stream's name in a workbook that needs a password

Row = tuple[int, list[str]]  # its number in the file, and its cells


class Table(NamedTuple):
    name: str
    columns: list[Column]


def unique(name: str, taken: Collection[str]) -> str:
    """`taken` is in lower case, since SQLite ignores case in names."""
    candidates = (f"{name}_{number}" if number > 1 else name for number in range(1, len(taken) + 2))
    return next(each for each in candidates if each.lower() not in taken)


def filled(rows: Iterable[Row], name: str, most_cells: int) -> list[Row]:
    kept, width = [], 0
    for number, cells in rows:
        if "".join(cells := [cell.strip() for cell in cells]).strip("-"):
            kept.append((number, cells))
            width = max(width, len(cells))
            if width * len(kept) > most_cells:
                raise Refusal("upload_too_many_cells", name=name, limit=f"{most_cells:,}")
    return kept


def without_titles(rows: list[Row]) -> list[Row]:
    """A title is a lone cell above a wider row. Over two columns, a header can look the same."""
    for start, (_number, cells) in enumerate(rows[:10]):
        if sum(map(bool, cells)) > 1:
            is_data = start and len(rows[start - 1][1]) == len(cells) == 2 and any(map(is_number, cells))
            return rows[start - 1 if is_data else start :]
    return rows


def whole_header(header: list[str], body: list[Row]) -> tuple[list[str], list[Row]]:
    """The header may go on in a second row: names under the names of their groups, or units."""
    if len(body) < 2:
        return header, body
    second, third = ([cell if cell != "-" else "" for cell in cells] for _number, cells in body[:2])
    over_numbers = [cell for cell, below in zip(second, third, strict=False) if is_number(below)]
    if not any(over_numbers) or any(cell and marks([cell]) for cell in over_numbers):
        return header, body
    if all(second) and not all(header):
        header = [next(filter(None, header[at::-1]), "") for at in range(len(header))]
    elif second[0] or sum(map(bool, second)) > sum(map(bool, over_numbers)):
        return header, body
    return [" ".join(parts) for parts in zip_longest(header, second, fillvalue="")], body[1:]


def without_total(body: list[Row]) -> list[Row]:
    """A last row of totals would double every sum."""
    label, *rest = filter(None, body[-1][1]) if body[1:] else [""]
    return body[:-1] if TOTAL.fullmatch(label) and marks(rest) else body


def columns(rows: list[Row], name: str, separator: str | None) -> list[Column]:
    """A workbook has no `separator`."""
    (_number, header), *body = without_titles(rows)
    header, body = whole_header(header, without_total(body))
    for number, cells in body:
        if any(cells[len(header) :]):
            raise Refusal("upload_ragged", name=name, line=number, found=len(cells), wanted=len(header))
    found = [
        (
            " ".join(title.split())[:MAX_NAME],
            [cells[at] if at < len(cells) else "" for _number, cells in body],
        )
        for at, title in enumerate(header)
    ]
    found = [(title, cells) for title, cells in found if title or any(cells)]
    if len(found) > MAX_COLUMNS:
        raise Refusal("upload_too_wide", name=name, limit=MAX_COLUMNS)
    mark = decimal_mark((cells for _title, cells in found), separator) if separator else "."
    named: dict[str, Column] = {}
    for position, (title, cells) in enumerate(found, 1):
        column = typed(title or f"column_{position}", cells, mark, name)
        title = unique(column.name, named)
        named[title.lower()] = column._replace(name=title)
    return list(named.values())


def reader(text: str, separator: str, strict: bool = False) -> "Reader":
    lines = io.StringIO(text, newline=None)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def separator_of(text: str) -> str:
    """The one that cuts the most rows as it cuts the header. `csv.Sniffer` fails on titles and blank rows."""

    def merit(separator: str) -> tuple[int, int]:
        widths = [len(row) for row in islice(reader(text[:100_000], separator), 100) if any(row)]
        header = next((width for width in widths[:10] if width > 1), 0)
        if header and widths[0] == 1 and separator == "," and 1 in widths[widths.index(header) :]:
            return 0, 0  # one column, in which some values have a comma
        return max(((count, width) for width, count in Counter(widths).items() if width > 1), default=(0, 0))

    best = max(SEPARATORS, key=merit)
    return best if merit(best)[0] else "\t"


def from_csv(text: str, name: str, most_cells: int) -> list[Table]:
    text = re.sub(r"\A```\w*|```\s*\Z", "", text)  # as it is copied from a chat
    if not text.strip(SEPARATORS + " \r\n"):
        return []
    csv.field_size_limit(max(csv.field_size_limit(), len(text) + 1))  # which the whole process shares
    separator = separator_of(text)

    def numbered() -> Iterator[Row]:
        rows, line = reader(text, separator, strict=True), 1
        try:
            for cells in rows:
                yield line, cells
                line = rows.line_num + 1
        except csv.Error:
            raise Refusal("upload_quotes", name=name, line=line) from None

    text = re.sub(r'(?<=") +(?=[,;\t|\r\n]|\Z)', "", text)  # stray spaces after a closing quote
    rows = filled(numbered(), name, most_cells)
    return [Table("", columns(rows, name, separator))] if rows else []


def as_text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"  # Excel's own precision
    if isinstance(value, timedelta):  # SQL would add "1 day, 2:00:00" as 1
        return f"{value / timedelta(hours=1):.15g} {HOURS}"
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value).upper() if isinstance(value, bool) else str(value)


def unmerged(cells: list[list[str]], ranges: Sequence[Sequence[tuple[int, int]]]) -> list[list[str]]:
    """A cell that is merged downwards holds for each of its rows."""
    for (top, left), (bottom, _right) in ranges:
        for row in cells[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = cells[top][left]
    return cells


def from_workbook(data: bytes, name: str, most_cells: int) -> list[Table]:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetVisibleEnum

    tables, cells_left = [], most_cells
    try:
        if data.startswith(b"PK"):
            unpacked = sum(each.file_size for each in zipfile.ZipFile(io.BytesIO(data)).infolist())
            if unpacked > MAX_UNPACKED * 2**20:
                raise Refusal("upload_unpacks", name=name, limit=MAX_UNPACKED)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        # Excel's menus cannot show a "very hidden" sheet, so whoever uploads the file may not know of it.
        names = [
            each.name for each in workbook.sheets_metadata if each.visible != SheetVisibleEnum.VeryHidden
        ]
        for sheet in map(workbook.get_sheet_by_name, names):
            last_row, last_column = sheet.end or (0, 0)
            if (cells_left := cells_left - (last_row + 1) * (last_column + 1)) < 0:
                raise Refusal("upload_too_many_cells", name=name, limit=f"{most_cells:,}")
            cells = [list(map(as_text, row)) for row in sheet.to_python(skip_empty_area=False)]
            if rows := filled(
                enumerate(unmerged(cells, sheet.merged_cell_ranges or ()), 1), name, most_cells
            ):
                tables.append(Table(sheet.name, columns(rows, name, None)))
    except (CalamineError, zipfile.BadZipFile) as error:
        if isinstance(error, PasswordError) or ENCRYPTED in data:
            raise Refusal("upload_encrypted", name=name) from None
        if "limit exceeded" in str(error):
            raise Refusal("upload_too_many_cells", name=name, limit=f"{most_cells:,}") from None
        raise Refusal("upload_broken", name=name) from None
    return tables
