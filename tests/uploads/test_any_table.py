"""Whatever the language, the layout and the kind of file, the data is read and every other row is named."""

import csv
import io
import random

import pytest

from playground.refusal import Refusal
from playground.uploads.notes import NOTES
from tests.uploads.sheets import tables, values, workbook

LANGUAGES = [
    (["Region", "Shop", "Amount"], ["Subtotal", "Grand total"], "Account:", "Source: the tills", ",."),
    (["Gebiet", "Filiale", "Betrag"], ["Zwischensumme", "Insgesamt"], "Konto", "Stand: März", ".,"),
    (["Région", "Magasin", "Montant"], ["Sous-total", "Ensemble"], "Compte :", "* hors taxes", " ,"),
    (["地区", "门店", "金额"], ["小计", "总计"], "单位：", "制表人：王芳", ",."),
    (["Alue", "Kauppa", "Myynti"], ["Välisumma", "Yhteensä"], "Tili", "Lähde: kassa", " ,"),
]


def report(chance):
    """Its rows, the amounts of those that are data, and the numbers of those that are not."""
    header, (subtotal, total), label, remark, marks = chance.choice(LANGUAGES)
    rows, amounts, others = [], [], []

    def add_other(*cells):
        rows.append(list(cells))
        others.append(len(rows))

    if chance.random() < 0.5:
        for _ in range(chance.randint(1, 3)):
            add_other(label, f"K{chance.randint(1, 999)}")
        rows += [[]] * chance.randint(0, 1)
    rows.append(header)
    has_subtotals, groups = chance.random() < 0.5, chance.randint(2, 4)
    for group in "NESW"[:groups]:
        cents = [chance.randint(-9_000, 900_000) for _ in range(chance.randint(2, 5))]
        rows += [[group, f"{group} shop {at}", each / 100] for at, each in enumerate(cents)]
        amounts += cents
        if has_subtotals:
            add_other(group, subtotal, sum(cents) / 100)
    if chance.random() < 0.5:
        add_other(total, None, sum(amounts) / 100)
    if chance.random() < 0.5:
        add_other(remark)
    return rows, [each / 100 for each in amounts], others, marks


def as_csv(rows, separator, marks):
    def written(cell):
        return f"{cell:,.2f}".translate(str.maketrans(",.", marks)) if isinstance(cell, float) else cell

    csv.writer(text := io.StringIO(), delimiter=separator).writerows(map(written, row) for row in rows)
    return text.getvalue()


@pytest.mark.parametrize("kind", [",", ";", "\t", "xlsx"])
def test_a_report_gives_its_data_and_names_each_row_that_is_left_out(kind):
    for seed in range(40):
        rows, amounts, others, marks = report(random.Random(seed))
        [table] = tables(workbook(rows) if kind == "xlsx" else as_csv(rows, kind, marks))
        assert list(values(table).values())[2:] == [amounts], seed
        assert sorted(line for note in table.notes for line, _text in note.places) == others, seed


def test_plain_data_with_small_numbers_and_blank_cells_loses_no_row():
    """Here many rows are the sum of their neighbours by chance."""
    for seed in range(100):
        chance = random.Random(seed)
        rows = [
            [chance.choice("NS"), chance.choice(["Eni", "BP", "Shell", "Esso", ""]), chance.randint(0, 4)]
            for _ in range(chance.randint(30, 80))
        ]
        [table] = tables(as_csv([["zone", "firm", "n"], *rows], ",", ",."))
        assert values(table)["n"] == [row[2] for row in rows], seed


def test_any_cells_give_tables_or_a_refusal_and_no_row_goes_without_a_word():
    cells = [
        "",
        "",
        "",
        "a",
        "b:",
        "Total",
        "1",
        "2",
        "3",
        "1.500",
        "2026",
        "1/2/2026",
        "?",
        "kg",
        "5%",
        "²",
        "٣",
    ]
    for seed in range(600):
        chance = random.Random(seed)
        width = chance.randint(1, 4)
        rows = [chance.choices(cells, k=width) for _ in range(chance.randint(1, 8))]
        try:
            found = tables(workbook(rows, ["A1:B2"]) if seed % 15 == 0 else as_csv(rows, ";", ",."))
        except Refusal:
            continue
        notes = [note for table in found for note in table.notes]
        assert all(note.code in NOTES and note.for_model() for note in notes), seed
        gone = {"above_header", "header_rows", "repeated_header", "footer", "totals", "likely_totals"}
        named = sum(len(note.places) for note in notes if note.code in gone)
        kept = sum(len(table.columns[0].values) for table in found)
        assert seed % 15 == 0 or 0 <= sum(map(any, rows)) - kept - named <= len(found), seed
