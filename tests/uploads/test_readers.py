import io
import zipfile

import pytest

from playground.refusal import Refusal
from playground.tools import SAMPLES
from playground.uploads.folder import VISITOR_LIMITS
from playground.uploads.passages import LONGEST, SHORTEST
from playground.uploads.reading import read
from tests.driving import ROOT

FIXTURES = ROOT / "tests" / "fixtures" / "files"
CLEAN = "编号,城市,金额\n007,杭州,1234.5\n012,北京,8\n"
COLUMNS = {"编号": ["007", "012"], "城市": ["杭州", "北京"], "金额": [1234.5, 8.0]}


def content(name, data=None):
    data = (FIXTURES / name).read_bytes() if data is None else data
    return read(name, data.encode() if isinstance(data, str) else data, VISITOR_LIMITS)


def columns(data, name="a.csv"):
    return {column.name: column.values for column in content(name, data).tables[0].columns}


@pytest.mark.parametrize(
    "data",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "gbk")),
        *(CLEAN.replace("\n", ending) for ending in ("\r\n", "\r", "\n\n,,\n", ",\n")),
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", " , ")),
        CLEAN.replace(",", ";").replace("1234.5", "1.234,50"),
        CLEAN.replace("1234.5", ' "1,234.5" '),
        CLEAN.replace("1234.5", "１２３４．５"),
        "Sales,,\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        f"```csv\n{CLEAN}```\n",
        CLEAN + "合计,,1242.5\n",
    ],
)
def test_a_csv_file_reads_the_same_however_it_was_saved(data):
    assert columns(data, "A.CSV") == COLUMNS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,A,,a_2\n1,2,3,4", {"a": [1], "A_2": [2], "column_3": [3], "a_2_2": [4]}),
        ("name,\nBo,3", {"name": ["Bo"], "column_2": [3]}),
        ("name\nLi\nBo, Jr\nAl", {"name": ["Li", "Bo, Jr", "Al"]}),
        ("id,tel\n110101199003071234,+8610", {"id": ["110101199003071234"], "tel": ["+8610"]}),
        ("p,q\n$3.50,5%\n($2),n/a", {"p ($)": [3.5, -2], "q (%)": [5, None]}),
        ("p\n$3\n€4", {"p": ["$3", "€4"]}),
        ("n\n1\n2\n30\nunknown", {"n": [1, 2, 30, None]}),
        ("a,b\n2026/1/5,01/02/2026", {"a": ["2026-01-05"], "b": ["01/02/2026"]}),
        ("a;b\n1.234;2,5", {"a": [1234], "b": [2.5]}),
        ("who,n,weight\n,-,kg\nBo,1,3\n-,-,-", {"who": ["Bo"], "n": [1], "weight kg": [3]}),
        ("who,Q1,\nname,in,out\nBo,3,4", {"who name": ["Bo"], "Q1 in": [3], "Q1 out": [4]}),
        ("name,city\nJosé,Zürich".encode("cp1252"), {"name": ["José"], "city": ["Zürich"]}),
    ],
)
def test_columns_get_names_and_types(text, expected):
    assert columns(text) == expected


def test_a_workbook_gives_a_table_for_each_sheet_with_cells():
    assert [table.name for table in content("report.xlsx").tables] == ["Q1", "Staff"]
    assert columns(None, "report.xlsx") == {
        "Region": ["North", "North"],
        "Day": ["2026-02-01", "2026-02-02"],
        "Amount": [1.125, 2.5],
        "Paid": ["TRUE", "FALSE"],
        "Double": [2.25, 5],
    }
    assert columns(None, "old.xls") == {"城市": ["杭州"], "n": [3]}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_a_passage_knows_its_lines_and_keeps_its_heading(encoding):
    text = "# 押金\r\n\r\n两百元。\r\n\r\n# Hours\r\n  Eight to five.  \r\n"
    assert content("a.MD", text.encode(encoding)).passages == [
        ("lines 1-3", "# 押金\n两百元。"),
        ("lines 5-6", "# Hours\nEight to five."),
    ]


@pytest.mark.parametrize("text", ["很长的句子。" * 900, "word " * 900, "x" * 5000, "a line\n" * 900])
def test_a_long_text_is_cut_and_loses_nothing(text):
    passages = [passage.text for passage in content("a.txt", text).passages]
    assert max(map(len, passages)) <= LONGEST + SHORTEST + 1
    assert "".join("".join(passages).split()) == "".join(text.split())


def test_a_pdf_that_only_forbids_editing_is_read_by_page():
    passages = content("restricted.pdf").passages
    assert [passage.place for passage in passages] == ["page 1", "page 2", "page 3"]
    assert "适合带孩子的家庭" in passages[2].text  # which the page breaks over two lines


@pytest.mark.parametrize(
    ("name", "data", "code"),
    [
        ("scanned.pdf", None, "upload_scanned"),
        ("password.pdf", None, "upload_encrypted"),
        ("cut.pdf", (SAMPLES.parent / "routes.pdf").read_bytes()[:300], "upload_broken"),
        ("cut.xlsx", (FIXTURES / "report.xlsx").read_bytes()[:3000], "upload_broken"),
        ("text.xls", "a,b", "upload_broken"),
        ("far_corner.xlsx", None, "upload_too_many_cells"),
        ("tall.csv", "a,b\n" * 100_001, "upload_too_many_cells"),
        ("wide.csv", "a," * 501, "upload_too_wide"),
        ("blank.txt", " \n\n", "upload_empty"),
        ("blank.csv", ",,\n", "upload_empty"),
        ("empty.csv", b"", "upload_empty"),
        ("lines.tsv", "\r\n \n", "upload_empty"),
        ("wide_space.csv", "\u3000\xa0\f\n", "upload_empty"),
        ("mark.csv", "\ufeff", "upload_empty"),
        ("renamed.csv", (FIXTURES / "report.xlsx").read_bytes(), "upload_not_text"),
        ("a.csv", "a,b\n1,2\n3,4,5\n6,7", "upload_ragged"),
        ("a.csv", 'a,b\n1,"2\n3,4', "upload_quotes"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(name, data, code):
    with pytest.raises(Refusal) as refusal:
        content(name, data)
    assert (refusal.value.code, refusal.value.facts["name"]) == (code, name)


def test_a_zip_bomb_is_refused_unopened():
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bomb:
        for number in range(201):
            bomb.writestr(f"xl/{number}.xml", bytes(2**20))
    with pytest.raises(Refusal, match="upload_unpacks"):
        content("bomb.xlsx", data.getvalue())


def test_network_addresses_are_text_and_say_nothing_of_the_decimal_mark():
    assert columns("host\tload\n192.168.100.200\t1.234\n") == {"host": ["192.168.100.200"], "load": [1.234]}
