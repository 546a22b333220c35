"""The type of a column. SQL adds and sorts text without complaint, so numbers must arrive as numbers."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from playground.refusal import Refusal

MISSING = {"", "-", "–", "—", "na", "n/a", "nan", "null", "none", "#n/a", "#div/0!", "#value!", "#ref!"}
SIGNS = "$€£¥￥%"
HOURS = "hours"
UNITS = (*SIGNS, HOURS)
MOST_DIGITS = 15  # more is an identifier, which a float would round
# By decimal mark. Neither takes a leading zero or a plus sign, which postcodes and phone numbers have.
NUMBERS = {
    ".": re.compile(r"-?(?:(?:0|[1-9]\d*|[1-9]\d{0,2}(?:[, ']\d{3})+)(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d\d?)?"),
    ",": re.compile(r"-?(?:0|[1-9]\d*|[1-9]\d{0,2}(?:[. ']\d{3})+)(?:,\d+)?(?:[eE][-+]?\d\d?)?"),
}
AS_PYTHON = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}
BARE = str.maketrans("−’", "-'", SIGNS)
IP_ADDRESS = re.compile(r"\.".join([r"(?:[1-9]?\d|1\d\d|2[0-4]\d|25[0-5])"] * 4))
YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?( \d\d?:\d\d(?::\d\d)?)?")


class Column(NamedTuple):
    name: str
    type: str
    values: Sequence[str | int | float | None]


def bare(cell: str) -> str:
    text = unicodedata.normalize("NFKC", cell).translate(BARE).removesuffix(f" {HOURS}").strip()
    return f"-{text[1:-1]}" if text[:1] == "(" and text[-1:] == ")" else text  # as accountants write it


def is_number(cell: str) -> bool:
    return bool(marks([cell])) and cell.lower() not in MISSING


def marks(cells: Sequence[str]) -> list[str]:
    """The decimal marks with which every cell reads as a number."""
    if all(IP_ADDRESS.fullmatch(cell) or cell.lower() in MISSING for cell in cells) and any(
        map(IP_ADDRESS.fullmatch, cells)
    ):
        return []
    return [
        mark
        for mark, number in NUMBERS.items()
        if all(number.fullmatch(bare(cell)) or cell.lower() in MISSING for cell in cells)
    ]


def decimal_mark(columns: Iterable[Sequence[str]], separator: str) -> str:
    """For the columns that could have either. Nothing, if the file leaves it in doubt.

    Semicolons are what Excel writes where the comma is the decimal mark, but not only there.
    Between commas, a cell such as "1,5" may as well be a list.
    """
    shown = {fitting[0] for cells in columns if len(fitting := marks(cells)) == 1}
    if len(shown) == 1:
        return "".join(shown - {separator})
    return "" if separator == ";" else "."


def typed(name: str, cells: Sequence[str], usual_mark: str, file: str) -> Column:
    given = {cell: bare(cell) for cell in cells if cell.lower() not in MISSING}
    # A few words among many numbers, such as "unknown", stay words beside them.
    words = {cell for cell in given if any(map(str.isalpha, cell)) and not is_number(cell)}
    if words and 4 * sum(cell in words for cell in cells) <= sum(cell in given for cell in cells):
        column = typed(name, ["" if cell in words else cell for cell in cells], usual_mark, file)
        if column.type != "TEXT":
            mixed = [
                cell if cell in words else value for cell, value in zip(cells, column.values, strict=True)
            ]
            return Column(column.name, "NUMERIC", mixed)
    fitting = marks(list(given))
    units = {unit for unit in UNITS if any(unit in cell for cell in given)}
    is_identifier = any(len(text) > MOST_DIGITS and text.isdigit() for text in given.values())
    if not given or not fitting or len(units) > 1 or is_identifier:
        return Column(name, "TEXT", dates(cells, given) or [cell or None for cell in cells])

    if len(fitting) > 1 and not usual_mark:
        for cell in given:
            if "." in cell or "," in cell:
                raise Refusal("upload_ambiguous_number", name=file, column=name, value=cell)
    as_python = AS_PYTHON[usual_mark if usual_mark in fitting else fitting[0]]
    numbers = {cell: float(text.translate(as_python)) for cell, text in given.items()}
    name += "".join(f" ({unit})" for unit in units if unit not in name.lower())
    if all(number.is_integer() and abs(number) < 2**53 for number in numbers.values()):
        return Column(name, "INTEGER", [int(numbers[cell]) if cell in numbers else None for cell in cells])
    return Column(name, "REAL", list(map(numbers.get, cells)))


def dates(cells: Sequence[str], given: Iterable[str]) -> list[str | None]:
    """In ISO form, which sorts. Empty unless each has its year first: 01/02/2026 could be either day."""
    iso = {}
    for cell in given:
        if not (date := YEAR_FIRST.fullmatch(cell)):
            return []
        iso[cell] = f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}" + re.sub(r" (?=\d:)", " 0", date[4] or "")
    return list(map(iso.get, cells)) if iso else []
