"""Small files for the table reader, and short views of what it makes of them."""

import io

import xlsxwriter
from xlsxwriter.utility import xl_cell_to_rowcol

from playground.uploads.folder import OWNER_LIMITS
from playground.uploads.reading import read


def workbook(rows, merged=(), formats=None):
    """`merged` has ranges such as A1:B2, and `formats` a number format for some columns."""
    with xlsxwriter.Workbook(data := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        styles = {at: book.add_format({"num_format": each}) for at, each in (formats or {}).items()}
        for each in merged:
            first, last = map(xl_cell_to_rowcol, each.split(":"))
            sheet.merge_range(*first, *last, "")
        for line, row in enumerate(rows):
            for at, value in enumerate(row):
                if value is not None:
                    sheet.write(line, at, value, styles.get(at))
    return data.getvalue()


def tables(file):
    """Text is a CSV file, in which " / " ends a line. Bytes are a workbook."""
    if isinstance(file, str):
        return read("a.csv", file.replace(" / ", "\n").encode(), OWNER_LIMITS).tables
    return read("a.xlsx", file, OWNER_LIMITS).tables


def values(table):
    return {column.name: list(column.values) for column in table.columns}


def noted(table):
    """Each note's code, with the rows that it names."""
    return " ".join(
        ":".join([note.code, *(str(line) for line, _text in note.places)]) for note in table.notes
    )
