"""The type of a column, decided by all its cells together.

SQL adds and sorts text without complaint, so numbers and dates must arrive as such, with no word among them.
A code or a version must arrive as it was written.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from playground.uploads import words
from playground.uploads.dates import EXCEL_DAYS, Day, day, from_excel, orders
from playground.uploads.notes import Note, about, quote
from playground.uploads.numerals import CURRENCY, SAME_UNIT, Numeral, likelier_mark, numeral
from playground.uploads.rows import Covered

Value = str | int | float | None

AS_WRITTEN = " as written"
# Leading zeros, phone numbers, long identifiers and network addresses.
SURELY_CODE = re.compile(r"0\d+|\+\d[\d ]{7,}|\d{16,}|(?:(?:1?\d?\d|2[0-4]\d|25[0-5])(?:\.|$)){4}")
# Such as A12, 7b, 12E3, 10-2 and 1.2.3.
LIKE_CODE = re.compile(r"(?=.*\d)[A-Za-z\d]+(?:[-_./][A-Za-z\d]+)*")
# These read as numbers, with an exponent or a unit of one letter: 12E3, 5s.
THIN_NUMBER = re.compile(r"\d+(?:[eE]\d+|[a-zL])")
VERSION = re.compile(r"(\d+)(?:\.(0|[1-9]\d?))?")
RELEASE = re.compile(r"\d{1,4}\.[1-3]\d|\d{2,4}\.0[1-9]")  # only a month after a year has a leading zero
DOTTED_VERSION = re.compile(r"\d{4}\.[1-9]\d?\.[1-9]\d?|\d\.\d\d?\.\d\d|\d\d\.\d\.\d\d")
LIKE_NUMBER = re.compile(r"\W?\d[\d\W]*(?:[^\W\d]{1,4}[\d\W]*)?|[^\W\d]{3,9}\.?[ -]\d{4}")
SORTABLE = re.compile(r"[\d:]+[a-z]?|\d{4}\D.*")  # if all are as long: 007, 09:30, 2026-01


class Column(NamedTuple):
    name: str
    type: str
    values: Sequence[Value]


class Habits(NamedTuple):
    """What the whole table shows, for a column that leaves it open."""

    separator: str
    mark: str = ""
    order: str = ""


class Reading(NamedTuple):
    kind: str  # number, date or text
    columns: list[Column]  # the column, and then what it could not hold, as it was written
    notes: list[Note]


def is_value(cell: str) -> bool:
    return bool(cell and (numeral(cell) or day(cell)))


def is_word(cell: str) -> bool:
    return bool(cell) and not is_value(cell) and not words.PLACEHOLDER.fullmatch(cell)


def names_code(name: str) -> bool:
    """Such as "Version", or "Price code", but not "Release date"."""
    if not (found := [*words.CODE.finditer(name)]):
        return False
    rest = name[found[-1].end() :]
    return not rest or not (words.AMOUNT.search(name) or words.DATE.search(name))


def _round_release(cells: Collection[str]) -> str:
    """A cell such as 22.10 beside 20.04, or 1.30 beside 1.29, whose last zero a number would lose.

    The minor numbers of releases are low and close together, where the hundredths of measurements spread out.
    """
    minors = {cell: int(cell[-2:]) for cell in cells if RELEASE.fullmatch(cell)}
    if len(minors) < len(cells) or max(minors.values()) - min(minors.values()) > 12:
        return ""
    is_coarse = all(minor % 10 == 0 and minor != 10 for minor in minors.values())  # such as 4.20 and 6.30
    return "" if is_coarse else next((cell for cell in minors if cell[-1] == "0"), "")


def habits(columns: Iterable[tuple[str, Sequence[str]]], separator: str) -> Habits:
    marks: set[str] = set()
    days: list[Day] = []
    for name, cells in columns:
        sample = [] if names_code(name) else [cell for cell in cells[:1000] if cell]
        numerals = [each for cell in sample if not SURELY_CODE.fullmatch(cell) and (each := numeral(cell))]
        if 2 * len(numerals) > len(sample):
            marks |= {each.mark for each in numerals} - {""}
        else:
            days += filter(None, map(day, sample))
    # Between commas, a cell such as "1,5" may as well be a list.
    mark = marks.pop() if len(marks) == 1 and separator not in marks else ""
    return Habits(separator, mark, "".join(shown) if len(shown := orders(days)) == 1 else "")


class ColumnReader:
    def __init__(
        self, name: str, cells: Sequence[str], lines: Sequence[int], habits: Habits, is_first: bool
    ) -> None:
        self.name, self.cells, self.lines, self.habits = name, cells, lines, habits
        self.counts = Counter(filter(None, cells))
        self.placeholders = set(filter(words.PLACEHOLDER.fullmatch, self.counts))
        self.given = [cell for cell in self.counts if cell not in self.placeholders]
        self.is_amount = bool(words.AMOUNT.search(name))
        self.is_first = is_first

    def read(self) -> Reading:
        numerals = {cell: each for cell in self.given if (each := numeral(cell))}
        if self._prevail(numerals):
            code = self._code_among(numerals)
            return self._text(code) if code else self._numbers(numerals)
        days = {cell: date for cell in self.given if cell not in numerals and (date := day(cell))}
        if self._prevail(days):
            return self._dates(days)
        alike = [cell for cell in self.given if cell in numerals or LIKE_NUMBER.fullmatch(cell[:40])]
        is_even = len(set(map(len, self.given))) == 1 and all(map(SORTABLE.fullmatch, self.given))
        is_misleading = not is_even and 3 * self._count(alike) >= self._count(self.given) > 0
        odd = (cell for cell in self.given if cell not in numerals)
        return self._text(next(odd, "") if is_misleading else "")

    def _count(self, cells: Iterable[str]) -> int:
        return sum(map(self.counts.__getitem__, cells))

    def _prevail(self, understood: Collection[str]) -> bool:
        share = 3 if self.is_amount else 2
        return bool(understood) and share * self._count(understood) >= self._count(self.given)

    def _code_among(self, numerals: Mapping[str, Numeral]) -> str:
        """A cell that shows the column to hold codes or versions, which reading as numbers would change."""
        odd = [cell for cell in self.given if not (cell.isdigit() and cell in numerals)]
        if names_code(self.name):
            return odd[0] if odd else ""
        has_loss = any(cell[0] in "-−" for cell in odd)
        for cell in filter(SURELY_CODE.fullmatch, odd):
            if cell[0] == "0" or not (self.is_amount or has_loss):
                return cell
        if self.is_amount:
            return ""
        has_fractions = any("." in cell or "," in cell for cell in numerals)
        has_unit = all(each.unit for each in numerals.values())
        for cell in odd:
            is_odd = (
                THIN_NUMBER.fullmatch(cell) and not has_unit
                if cell in numerals
                else LIKE_CODE.fullmatch(cell)
            )
            if is_odd and (not has_fractions or cell.count(".") > 1):
                return cell
        # 3.10 beside 3.9 is a later version, where a price would be written 3.90.
        version = self._padded_version(numerals)
        earlier = (f"{version.partition('.')[0]}.{digit}" for digit in range(10))
        return version if version.endswith(".10") and any(each in numerals for each in earlier) else ""

    def _padded_version(self, numerals: Collection[str]) -> str:
        """A cell such as 1.10 among others such as 2.5, if all could be versions."""
        if not all(map(VERSION.fullmatch, numerals)) or not any(cell[-2:-1] == "." for cell in numerals):
            return ""
        padded = (cell for cell in numerals if cell[-3:-2] == "." and cell[-1] == "0")
        return min(padded, key=lambda cell: cell[-2:], default="")

    def _text(self, cause: str = "") -> Reading:
        notes = [Note("kept_as_text", {"column": self.name, "value": quote(cause)})] if cause else []
        return Reading("text", [Column(self.name, "TEXT", [each or None for each in self._spread()])], notes)

    def _spread(self) -> list[str]:
        """A label that is merged downwards holds for each of its rows."""
        return [
            cell.source if isinstance(cell, Covered) and not cell.is_beside else cell for cell in self.cells
        ]

    def _note(self, code: str, cells: Collection[str], **facts: str) -> list[Note]:
        places = zip(self.lines, self.cells, strict=True) if cells else ()
        return about(code, (place for place in places if place[1] in cells), column=self.name, **facts)

    def _typed(
        self, kind: str, column: Column, read: Collection[str], notes: list[Note], doubted: str = ""
    ) -> Reading:
        """Adds what became of the cells that were not read. With `doubted`, every cell's text is kept."""
        copy, odd = self.name + AS_WRITTEN, {cell for cell in self.given if cell not in read}
        notes += self._note("placeholders", self.placeholders) + self._note("not_understood", odd, copy=copy)
        if doubted:
            notes.append(Note("could_be_codes", {"column": self.name, "value": doubted, "copy": copy}))
        if not (odd or doubted):
            return Reading(kind, [column], notes)
        written = [cell if cell and (doubted or cell in odd) else None for cell in self.cells]
        return Reading(kind, [column, Column(copy, "TEXT", written)], notes)

    def _numbers(self, numerals: dict[str, Numeral]) -> Reading:
        notes = []
        spellings = dict.fromkeys(each.unit for each in numerals.values() if each.unit)
        if spellings:
            bare = {cell: each for cell, each in numerals.items() if not each.unit}
            unit, is_rare = next(iter(spellings)), 2 * self._count(bare) > self._count(numerals)
            is_mixed = len({SAME_UNIT.get(each, each) for each in spellings}) > 1
            is_named = unit.lower() in re.findall(r"[a-z]+|.", self.name.lower()) or f"({unit})" in self.name
            if is_rare and (is_mixed or not (is_named or re.fullmatch(f"{CURRENCY}|[^ -˿]+", unit))):
                numerals = bare  # 500 g among bare numbers may stand among kilograms
            elif is_mixed:
                facts = {"column": self.name, "units": quote(", ".join(spellings))}
                return self._text()._replace(notes=[Note("mixed_units", facts)])
            elif not is_named:
                has_bare = any(each.value(".") for each in bare.values())
                self.name += "" if has_bare else f" ({unit})"
                notes += [Note("some_units", {"column": self.name, "unit": unit})] if has_bare else []

        mark = self._mark(numerals, notes)
        numbers: dict[str, float] = {cell: each.value(mark) for cell, each in numerals.items()}
        if is_whole := all(number.is_integer() and abs(number) < 2**53 for number in numbers.values()):
            numbers = {cell: int(number) for cell, number in numbers.items()}
        cells = self._merged(is_whole, notes)
        column = Column(self.name, "INTEGER" if is_whole else "REAL", list(map(numbers.get, cells)))
        if words.DATE.search(self.name) and all(int(each) in EXCEL_DAYS for each in numbers.values()):
            cell, number = next(iter(numbers.items()))
            notes.append(
                Note("day_numbers", {"column": self.name, "value": cell, "read": from_excel(number)})
            )
        doubted = "" if self.is_amount else self._could_be_code(numbers)
        return self._typed("number", column, numbers, notes, doubted)

    def _could_be_code(self, numbers: Mapping[str, float]) -> str:
        """A cell that may say more than its number does: +44, 3E10, 1.10, or 250.00 beside 250.0."""
        if all(cell[0] == "+" and cell[1:].isdigit() for cell in numbers):
            return next(iter(numbers))
        doubtful = (
            cell
            for cell in numbers
            if ("E" in cell and THIN_NUMBER.fullmatch(cell))
            or (cell[-1] == "0" and cell[:-1] in numbers and numbers[cell[:-1]] == numbers[cell])
        )
        return self._padded_version(numbers) or _round_release(numbers) or next(doubtful, "")

    def _mark(self, numerals: dict[str, Numeral], notes: list[Note]) -> str:
        proofs = Counter(each.mark for each in numerals.values())
        mark = "," if proofs[","] > proofs["."] else "."
        if proofs[","] and proofs["."]:
            others = {cell for cell, each in numerals.items() if each.mark not in ("", mark)}
            notes += self._note("other_mark", others)
        elif proofs[mark]:
            return mark
        if not (example := next((cell for cell, each in numerals.items() if each.is_ambiguous), "")):
            return mark
        if not proofs[mark]:
            mark, is_hinted = likelier_mark(numerals, self.habits.separator)
            if self.habits.mark and (self.habits.mark == mark or not is_hinted):
                return self.habits.mark
        read = f"{numerals[example].value(mark):.15g}"
        notes.append(Note("mark_guessed", {"column": self.name, "value": example, "read": read}))
        return mark

    def _merged(self, is_whole: bool, notes: list[Note]) -> Sequence[str]:
        """An amount that is merged over several cells stays in the first, so that it is added once."""
        places = zip(self.lines, self.cells, strict=True)
        covered = [(line, cell.source) for line, cell in places if isinstance(cell, Covered)]
        is_label = names_code(self.name) or (
            (self.is_first or words.PERIOD.search(self.name)) and not self.is_amount
        )
        if covered and is_whole and is_label:
            notes.append(Note("merged_labels", {"column": self.name}))
            return self._spread()
        notes += about("merged_amounts", (each for each in covered if numeral(each[1])), column=self.name)
        return self.cells

    def _dates(self, days: dict[str, Day]) -> Reading:
        is_named = words.DATE.search(self.name)
        if not is_named and all(map(DOTTED_VERSION.fullmatch, days)):
            return self._text(next(iter(days)))
        if names_code(self.name) and any(cell != each.day_first for cell, each in days.items()):
            return self._text(next(iter(days)))
        notes, shown = [], orders(days.values())
        order = self.habits.order if not shown else "".join(shown) if len(shown) == 1 else ""
        example = next((cell for cell, each in days.items() if each.day_first != each.month_first), "")
        if example and not order:
            return self._text()._replace(notes=[Note("date_order", {"column": self.name, "value": example})])
        iso = {
            cell: each.month_first if order == "month_first" else each.day_first
            for cell, each in days.items()
        }
        if example:
            notes.append(Note(order, {"column": self.name, "value": example, "read": iso[example]}))
        return self._typed("date", Column(self.name, "TEXT", list(map(iso.get, self._spread()))), iso, notes)
