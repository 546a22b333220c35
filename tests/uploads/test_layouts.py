"""Headers, preambles, footers and merged cells. The numbers after a note's code are rows of the file."""

import pytest

from tests.uploads.sheets import noted, tables, values, workbook

SALES = [["Hull", 1, 5, 7, 4], ["Rye", 8, 6, 2, 9]]
YEARS = ["Shop", "In 2025", "In 2026", "Out 2025", "Out 2026"]


def short(each):
    return each[:50] if isinstance(each, str) else ""


@pytest.mark.parametrize(
    ("file", "names", "rows", "notes"),
    [
        ("Shop,In,,Out, / ,2025,2026,2025,2026 / Hull,1,5,7,4 / Rye,8,6,2,9", YEARS, 2, "header_rows:1:2"),
        (",In,,Out, / Shop,2025,2026,2025,2026 / Hull,1,5,7,4 / Rye,8,6,2,9", YEARS, 2, "header_rows:1:2"),
        ("Shop,In,In,Out,Out / ,2025,2026,2025,2026 / Hull,1,5,7,4", YEARS, 1, "header_rows:1:2"),
        (
            ",2025,,2026, / Shop,a,b,a,b / Rye,8,6,2,9",
            ["Shop", "2025 a", "2025 b", "2026 a", "2026 b"],
            1,
            "header_rows:1:2",
        ),
        (",Marks, / who,art,PE / Al,3,4 / Bo,5,9", ["who", "Marks art", "Marks PE"], 2, "header_rows:1:2"),
        (
            "姓名,联系方式, / ,邮箱,城市 / 王,w@a.cn,杭州",
            ["姓名", "联系方式 邮箱", "联系方式 城市"],
            1,
            "header_rows:1:2",
        ),
        ("Ort;Höhe;Regen / ;m;mm / Ulm;478;790", ["Ort", "Höhe m", "Regen mm"], 1, "header_rows:1:2"),
        ("time,speed / (s),(km/h) / 1,40 / 5,44", ["time (s)", "speed (km/h)"], 2, "header_rows:1:2"),
        (
            workbook(
                [["Report"], ["Shop", "In", None, "Out"], [None, 2025, 2026, 2025, 2026], *SALES],
                ["A1:E1", "A2:A3", "B2:C2", "D2:E2"],
            ),
            YEARS,
            2,
            "above_header:1 header_rows:2:3",
        ),
        (
            workbook(
                [["店", "2026年"], [None, "上半年", None, "下半年"], [None, "收", "支", "收", "支"], *SALES],
                ["A1:A3", "B1:E1", "B2:C2", "D2:E2"],
            ),
            ["店", "2026年 上半年 收", "2026年 上半年 支", "2026年 下半年 收", "2026年 下半年 支"],
            2,
            "header_rows:1:2:3",
        ),
        (
            workbook(
                [["Shop", "Week", None, None, "Left"], [None, 1, 2, 3], *SALES], ["A1:A2", "B1:D1", "E1:E2"]
            ),
            ["Shop", "Week 1", "Week 2", "Week 3", "Left"],
            2,
            "header_rows:1:2",
        ),
        (
            workbook([["Nom", None, "Ville"], ["Al", "Roy", "Pau"], ["Bo", "Rey", "Dax"]], ["A1:B1"]),
            ["Nom", "Nom_2", "Ville"],
            2,
            "",
        ),
        ("Shop,2025,2026 / Hull,1,5 / Rye,8,6", ["Shop", "2025", "2026"], 2, ""),
        ("Shop,In,Out / ,2025,2025 / Hull,1,5", ["Shop", "In 2025", "Out 2025"], 1, "header_rows:1:2"),
        ("Konto,Giro / Saldo,1000 / Tag,Wert / 2026-03-02,-4", ["Tag", "Wert"], 1, "above_header:1:2"),
        ("Class,7a / Teacher,Roy / who,Score / Al,3 / Bo,5", ["who", "Score"], 2, "above_header:1:2"),
        (
            "单位：甲,,单位：元 / 店,销售, / ,一月,二月 / 东,1,5",
            ["店", "销售 一月", "销售 二月"],
            1,
            "above_header:1 header_rows:2:3",
        ),
        ("Q1: name,Q2: city / Al,Hull / Bo,Rye", ["Q1: name", "Q2: city"], 2, ""),
        ("Shop,2026 / Hull,1 / Rye,8", ["Shop", "2026"], 2, ""),
        ("Shoe,38,40,42 / Boot,1,5,2 / Clog,8,6,1", ["Shoe", "38", "40", "42"], 2, "header_or_data:1"),
        ("Hull,12,4.5 / Rye,8,6.5", ["column_1", "column_2", "column_3"], 2, "no_header"),
        (",city,job / Al,Hull,cook / Bo,Rye,vet", ["column_1", "city", "job"], 2, ""),
        ("who,city, / Al,Hull,cook / Bo,Rye,vet", ["who", "city", "column_3"], 2, "data_or_header:2"),
        ("who,n, / Al,3,late / Bo,5,", ["who", "n", "column_3"], 2, ""),
        (
            ",班级,分数 / 王,一班,缺考 / 李,一班,71 / 赵,二班,85",
            ["column_1", "班级", "分数", "分数 as written"],
            3,
            "not_understood:2",
        ),
        ("who,n / Al,3 / who,n / Bo,5", ["who", "n"], 2, "repeated_header:3"),
    ],
    ids=short,
)
def test_the_header_is_found_and_joined(file, names, rows, notes):
    [table] = tables(file)
    assert (list(values(table)), len(table.columns[0].values), noted(table)) == (names, rows, notes)


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("Konto,DE02 1203 / Zeitraum,März 2026 / ", "Endsaldo,1200"),
        ("Konto,Giro, / Inhaber,Ada Roy, / Saldo,1000.00,", " / Erstellt mit Kontoblick"),
        ("Konto,Giro / Saldo,12.50 / Dispo,500", "Seite 1 von 1"),
        ("Konto,Giro, / Zeitraum,März 2026, / Saldo,80.00, / ", "Seite 1 von 1"),
        ("Compte,Courant", "Source : banque"),
        ("2026年3月流水 / 编制单位：财务部,,单位：元", "制表人：,王芳, / 审核：李强,,日期：2026-03-31"),
        ("户名：,王芳,账号：,6222 / ", "注：金额含税"),
        ("Statement / Name,Ada,Branch,Hull / From,2026-03-01,To,2026-03-31 / ", "* not yet cleared"),
        ("Export,,2026-03-31", "2 rows"),
        ("# made by a script, version 2 / # do not edit", "# end"),
    ],
)
def test_what_stands_above_and_below_a_table_is_left_out_and_named(above, below, separator):
    lines = [
        *above.split(" / "),
        "day,what,sum",
        "2026-03-02,Tea,-4",
        "2026-03-05,Pay,90",
        *below.split(" / "),
    ]
    [table] = tables("\n".join(lines).replace(",", separator))
    assert values(table) == {"day": ["2026-03-02", "2026-03-05"], "what": ["Tea", "Pay"], "sum": [-4, 90]}
    others = [
        number for number, line in enumerate(lines, 1) if line and not line.startswith(("day", "2026-"))
    ]
    assert [line for note in table.notes for line, _text in note.places] == others


@pytest.mark.parametrize(
    ("file", "first_column", "notes"),
    [
        ("Class,7a / Teacher,Roy /  / who,n / Al,3 / Bo,5", ["Al", "Bo"], "above_header:1:2"),
        ("who,n / Al,3 / Bo,5 / Total,8 / Ada Roy, / Head of sales,", ["Al", "Bo"], "totals:4 footer:5:6"),
        ("who,n / Al,3 / Bo,5 / Total,8 / Checked by,Ada", ["Al", "Bo"], "totals:4 footer:5"),
        ("who,n / Al,3 / Bo,5 / Cy,", ["Al", "Bo", "Cy"], "lone_cells:4"),
        ("who,n /  / Al,3 /  / Bo,5 /  / Cy,", ["Al", "Bo", "Cy"], "lone_cells:7"),
        ("film,n / Up,3 / Jaws,5 / Alien: Covenant,9", ["Up", "Jaws", "Alien: Covenant"], ""),
        (
            "what,a,b / Fruit,, / Fig,3,4 / Nuts,, / Pecan,5,9",
            ["Fruit", "Fig", "Nuts", "Pecan"],
            "lone_cells:2:4",
        ),
        ("zone,shop,n / N,a,5 / ,b,7 / S,c,9 / ,d,1", ["N", None, "S", None], "blank_labels"),
        ("who,n / Al,3 / Bo,4 /  / Cy,absent / Di,9", ["Al", "Bo", "Cy", "Di"], "not_understood:5"),
    ],
    ids=short,
)
def test_a_row_without_numbers_is_data_unless_something_says_otherwise(file, first_column, notes):
    [table] = tables(file)
    assert (table.columns[0].values, noted(table)) == (first_column, notes)


def test_a_table_below_another_is_a_table_of_its_own():
    second, first = tables("who,n / Al,3 / Bo,5 /  / Stock / part,kg,cost / Nut,2,7 / Bolt,4,1")
    assert values(first) == {"who": ["Al", "Bo"], "n": [3, 5]}
    assert values(second) == {"part": ["Nut", "Bolt"], "kg": [2, 4], "cost": [7, 1]}
    assert (first.notes[0].facts, noted(second)) == (
        {"first": "1", "last": "3"},
        "one_of_several above_header:5",
    )


def test_a_table_with_years_for_names_is_not_taken_for_the_title_of_the_next():
    first, second = tables("shop,2023,2024 / A,41,52 / B,93,17 /  / zone,2025,2026 / N,8,33 / S,71,6")
    assert (values(first)["2024"], values(second)["2025"]) == ([52, 17], [8, 71])


@pytest.mark.parametrize(
    ("file", "names"),
    [
        ("what,n,,who,h / Pen,4,,Al,8 / Ink,9,,Bo,7 / Pad,2,,, / Total,15,,,", ["who", "h"]),
        ("what,n,,what,n / Pen,4,,Al,8 / Ink,9,,Bo,7 / Pad,2,,Total,15", ["what", "n"]),
        ("what,n,,, / Pen,4,,, / Ink,9,,who,h / Pad,2,,Al,8 / ,,,Bo,7", ["who", "h"]),
    ],
    ids=range(3),
)
def test_tables_side_by_side_are_read_apart(file, names):
    left, right = tables(file)
    assert values(left) == {"what": ["Pen", "Ink", "Pad"], "n": [4, 9, 2]}
    assert values(right) == dict(zip(names, [["Al", "Bo"], [8, 7]], strict=True))
    assert right.notes[0][:2] == ("one_side", {"first": "4"})


@pytest.mark.parametrize(
    ("file", "notes"),
    [
        ("what,n,,who,h / Pen,4,,Al,8 / Ink,9,,Bo,7", "maybe_beside"),
        ("what,n,,remark,by / Pen,4,,late,Al / Ink,9,,,", "maybe_beside"),
        ("who,city / Al,Rye / Bo,Ely /  / part,colour / Pen,red / Ink,blue", "maybe_below:5"),
        ("what,cost / Pen,4 / Ink,9 / who,hours / Al,8 / Bo,7", "maybe_below:4 not_understood:4"),
        ("who,,a,b,,a,b / Al,,4,1,,8,3 / Bo,,9,5,,7,2", ""),
    ],
)
def test_what_could_be_one_table_or_two_is_one_with_a_note(file, notes):
    [table] = tables(file)
    assert noted(table) == notes


@pytest.mark.parametrize(
    ("name", "cell", "column", "notes"),
    [
        ("运费", 2000, [2000, None, None, 2026], "merged_amounts:3:4"),
        ("Fracht", "12,50 €", [12.5, None, None, 2026], "some_units merged_amounts:3:4"),
        ("Year", 2025, [2025, 2025, 2025, 2026], "merged_labels"),
        ("订单号", 1001, [1001, 1001, 1001, 2026], "merged_labels"),
        ("lot", "B7", ["B7", "B7", "B7", "2026"], "kept_as_text"),
    ],
)
def test_a_merged_amount_counts_once_and_a_merged_label_holds_for_each_row(name, cell, column, notes):
    rows = [["what", name], ["Nut", cell], ["Bolt"], ["Pin"], ["Cog", 2026]]
    [table] = tables(workbook(rows, ["B2:B4"]))
    assert (table.columns[1].values, noted(table)) == (column, notes)


def test_values_left_under_a_merged_cell_are_not_counted_and_its_total_is_known():
    rows = [["what", "fee"], ["Nut", 30], ["Bolt", 30], ["Cog", 5], ["Total", 35]]
    [table] = tables(workbook(rows, ["B2:B3"]))
    assert (values(table)["fee"], noted(table)) == ([30, None, 5], "totals:5 merged_amounts:3")
