"""Totals are known by their arithmetic. The numbers after a note's code are rows of the file."""

import pytest

from tests.uploads.sheets import noted, tables, values, workbook


def check(file, last_column, notes):
    [table] = tables(file)
    assert (list(values(table).values())[-1], noted(table)) == (last_column, notes)


@pytest.mark.parametrize(
    ("file", "last_column", "notes"),
    [
        ("item,eur / Tea,3 / Jam,4 / Total due,7", [3, 4], "totals:4"),
        ("Posten;Betrag / Miete;1.200,50 / Strom;80,25 / Gesamtsumme;1.280,75", [1200.5, 80.25], "totals:4"),
        ("poste\tcoût / Loyer\t1 200 / Eau\t45 / TOTAL TTC\t1 245", [1200, 45], "totals:4"),
        ("项目,金额 / 房租,3000 / 水电,450 / 合　计,¥3450", [3000, 450], "totals:4"),
        ("序号,项目,金额 / 1,甲,10 / 2,乙,25 / 合计,,35", [10, 25], "totals:4"),
        ("day,n / 2026-01-05,4 / 2026-01-06,9 / Yhteensä,13", [4, 9], "totals:4"),
        ("who,n / Al,4 / Bo,9 / ,13", [4, 9], "totals:4"),
        ("who,n / Al,4 / Total,4", [4], "totals:3"),
        ("who,n / Al,4 / Bo,-4 / Total,0", [4, -4], "totals:4"),
        ("who,share / Al,33.3 / Bo,33.3 / Cy,33.3 / Total,100.0", [33.3] * 3, "totals:5"),
        ("who,n / Al,4 / Bo,9 / Total,13 / Average,6.5", [4, 9], "totals:4:5"),
        ("who,n / Al,4 / Bo,9 / Cy,9 / 平均分,7.33", [4, 9, 9], "totals:5"),
        ("what,price,qty / Tea,3,2 / Jam,5,7 / Total,4,9", [2, 7], "totals:4"),
        ("where,n / All regions,13 / East,4 / West,9", [4, 9], "totals:2"),
        ("what,n / Tea,10 / Jam,20 / Subtotal,30 / Tax,6 / Total,36", [10, 20, 6], "totals:4:6"),
        ("what,n / A,1 / B,2 / C,3 / Total,6", [1, 2, 3], "totals:5"),
        ("firm,n / BP,12 / Total,9 / Eni,8 / Sum,29", [12, 9, 8], "totals:5 unproven_totals:3"),
        (
            "区,店,额 / 东,甲,5 / 东,乙,7 / 东 汇总,,12 / 西,丙,9 / 西 汇总,,9 / 总计,,21",
            [5, 7, 9],
            "totals:4:6:7",
        ),
        ("zone,shop,n / N,a,5 / N,b,7 / N,,12 / S,c,9 / S,d,2 / S,,11", [5, 7, 9, 2], "totals:4:7"),
        ("zone,shop,n / N,,12 / N,a,5 / N,b,7 / S,,11 / S,c,9 / S,d,2", [5, 7, 9, 2], "totals:2:5"),
        ("zone,shop,n / N,a,5 / S,c,9 / S,d,2 / S,Subtotal,11 / Total,,16", [5, 9, 2], "totals:5:6"),
        (
            "what,n / Total,23 / a,5 / b,7 / Subtotal,12 / c,9 / d,2 / Subtotal,11",
            [5, 7, 9, 2],
            "totals:2:5:8",
        ),
        (
            "ville,n / a,1 / b,4 / Sous-total,5 / c,2 / d,6 / Sous-total,8 / Total Nord,13"
            " / e,7 / f,9 / Sous-total,16 / g,3 / h,8 / Sous-total,11 / Total Sud,27 / Total général,40",
            [1, 4, 2, 6, 7, 9, 3, 8],
            "totals:4:7:8:11:14:15:16",
        ),
        (
            workbook([["a", "b", "n"], ["x", "p", 4], ["y", "q", 9], ["Kopā", None, 13]], ["A4:B4"]),
            [4, 9],
            "totals:4",
        ),
    ],
    ids=lambda each: each[:50] if isinstance(each, str) else "",
)
def test_a_row_that_adds_up_and_stands_out_is_left_out(file, last_column, notes):
    check(file, last_column, notes)


@pytest.mark.parametrize(
    ("file", "last_column", "notes"),
    [
        ("what,n / Rent,820 / Food,310 / Bus,45 / Outgoings,1175", [820, 310, 45], "likely_totals:5"),
        ("地区,人口 / 全国,1175 / 东部,820 / 中部,310 / 西部,45", [820, 310, 45], "likely_totals:2"),
        ("erä,n / Vuokra,800 / Ruoka,450 / Matka,150 / Yhteensä,1400", [800, 450, 150], "likely_totals:5"),
        ("who,a,b / Al,17,40 / Bo,25,13 / Both,42,53", [40, 13], "likely_totals:4"),
        (
            "place,n / Ayr,15 / Oban,22 / Scotland,37 / Rhyl,8 / Bala,13 / Wales,21 / Britain,58",
            [15, 22, 8, 13],
            "likely_totals:4:7:8",
        ),
        (
            "place,n / Scotland,37 / Ayr,15 / Oban,22 / Wales,21 / Rhyl,8 / Bala,13",
            [15, 22, 8, 13],
            "likely_totals:2:5",
        ),
        (
            "zone,shop,n / N,a,100 / N,b,200 / N,Välisumma,300 / S,c,400 / S,d,500 / S,Välisumma,900",
            [100, 200, 400, 500],
            "likely_totals:4:7",
        ),
    ],
)
def test_a_row_that_adds_up_against_the_odds_is_left_out_whatever_it_is_called(file, last_column, notes):
    check(file, last_column, notes)


@pytest.mark.parametrize(
    ("file", "last_column", "notes"),
    [
        ("who,n / Al,1 / Bo,2 / Cy,3", [1, 2, 3], "possible_totals:4"),
        ("who,n / Al,17 / Bo,25 / Cy,42", [17, 25, 42], "possible_totals:4"),
        ("who,n / Al,10 / Bo,20 / Cy,30 / Di,60", [10, 20, 30, 60], "possible_totals:5"),
        (
            "who,n / Al,820 / Bo,310 / Cy,45 / Both,1175 / Goal,1500",
            [820, 310, 45, 1175, 1500],
            "possible_totals:5",
        ),
        ("firm,n / BP,12 / Eni,8 / Total,9", [12, 8, 9], "unproven_totals:4"),
        ("项目,金额 / 甲,120 / 乙,80 / 合计,260", [120, 80, 260], "unproven_totals:4"),
        ("who,n / Al,4 / Bo,9 / Max,9", [4, 9, 9], "unproven_totals:4"),
        ("what,n / a,4 / b,9 / Total,13 / Left over,7", [4, 9, 7], "totals:4 after_total:5"),
        ("who,n / Al,3 / Max,5 / Bo,9", [3, 5, 9], ""),
        (
            "day,what,n / ,Opening,90 / 2026-03-02,Tea,-4 / 2026-03-03,Pay,7 / ,Closing,95",
            [90, -4, 7, 95],
            "unproven_totals:2:5",
        ),
        (
            "a,n / p,15 / q,22 / R,37 / s,8 / t,13 / U,21 / v,70",
            [15, 22, 37, 8, 13, 21, 70],
            "possible_totals:4:7",
        ),
        ("rank,who,n / 1,Al,5 / 2,Bo,9 / 3,Cy,7", [5, 9, 7], ""),
        ("what,qty,n / a,10,5 / b,20,9 / c,30,7", [5, 9, 7], ""),
        ("who,n / Al,5 / Bo,5", [5, 5], ""),
        ("who,n / a,5 / b,5 / c,5 / d,5", [5] * 4, ""),
        ("who,n / a,0 / b,0 / c,0", [0] * 3, ""),
        ("n / 1 / 1 / 2 / 3 / 5 / 8", [1, 1, 2, 3, 5, 8], "possible_totals:4:7"),
        ("paste,n / Elmex,5 / Colgate Total,5 / Signal,7", [5, 5, 7], ""),
        ("who,note,n / a,x,1 / b,y,2 / c,,3 / d,z,9", [1, 2, 3, 9], ""),
        ("who,note,n / a,x,1 / b,y,2 / c,x,4 / d,,7 / e,z,9 / f,y,3", [1, 2, 4, 7, 9, 3], ""),
        ("who,n / a,13 / b,7 / c,3 / d,23", [13, 7, 3, 23], "possible_totals:5"),
        ("who,n / a,219 / b,81 / c,119 / d,420", [219, 81, 119, 420], "possible_totals:5"),
        ("who,a,n / a,74,621 / b,96,110 / c,19,321 / d,99,190", [621, 110, 321, 190], "possible_totals:2"),
    ],
)
def test_a_row_that_could_be_data_stays_and_any_doubt_is_named(file, last_column, notes):
    check(file, last_column, notes)


def test_a_row_that_is_left_out_has_no_say_in_the_types():
    [table] = tables("year,n / 2025,4 / 2026,9 / Average,6.5")
    assert [column[:2] for column in table.columns] == [("year", "INTEGER"), ("n", "INTEGER")]
