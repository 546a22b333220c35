"""Where PDFium and calamine give something other than what a person sees in the file."""

import io
import zipfile

import pytest

from playground.uploads.folder import VISITOR_LIMITS
from playground.uploads.reading import read

RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def pdf_text(lines, fields=()):
    """PDFium rebuilds the table of objects that this file lacks."""
    drawn = "BT /F 12 Tf 14 TL 50 700 Td " + " ".join(f"({line}) '" for line in lines) + " ET"
    widgets = " ".join(f"{5 + index} 0 R" for index in range(len(fields)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R" + (f"/AcroForm<</Fields[{widgets}]>>" if fields else "") + ">>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Annots[{widgets}]"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
        f"<</Length {len(drawn)}>>stream\n{drawn}\nendstream",
        *(f"<</Type/Annot/Rect[50 50 200 70]{field}>>" for field in fields),
    ]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    [passage] = read("a.pdf", f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>".encode(), VISITOR_LIMITS).passages
    return passage.text


def tables(**days_by_state):
    """A sheet for each state of visibility, with one column of durations, which Excel keeps in days."""
    sheets = "".join(f'<sheet name="{state}" state="{state}" r:id="{state}"/>' for state in days_by_state)
    links = "".join(
        f'<Relationship Id="{state}" Type="{RELATION}/worksheet" Target="worksheets/{state}.xml"/>'
        for state in days_by_state
    )
    parts = {
        "_rels/.rels": f'<Relationships><Relationship Id="book" Type="{RELATION}/officeDocument"'
        ' Target="xl/workbook.xml"/></Relationships>',
        "xl/workbook.xml": f'<workbook xmlns:r="{RELATION}"><sheets>{sheets}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": f"<Relationships>{links}</Relationships>",
        "xl/styles.xml": '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="46"/></cellXfs></styleSheet>',
    }
    for state, days in days_by_state.items():
        cells = ['<c t="str"><v>took</v></c>', *(f'<c s="1"><v>{each}</v></c>' for each in days)]
        rows = "".join(f"<row>{cell}</row>" for cell in cells)
        parts[f"xl/worksheets/{state}.xml"] = f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return read("a.xlsx", data.getvalue(), VISITOR_LIMITS).tables


@pytest.mark.parametrize(
    ("start", "end", "word"),
    [("inter-", "national", "international"), ("COVID-", "19", "COVID-19"), ("non-", "EU", "non-EU")],
)
def test_a_word_over_two_lines_keeps_only_a_hyphen_of_its_own(start, end, word):
    assert pdf_text([f"About {start}", f"{end} travel"]) == f"About {word} travel"


def test_what_was_filled_into_a_form_is_read_under_its_label():
    fields = [
        "/Subtype/Widget/FT/Tx/T(f1)/TU(Surname)/V<FEFF674E>",
        "/Subtype/Widget/FT/Tx/T(city)/V(Paris)",
        "/Subtype/Widget/FT/Tx/T(blank)",
        "/Subtype/Widget/FT/Btn/T(unticked)/V/Off",
        "/Subtype/Link",
    ]
    assert pdf_text(["Application"], fields) == "Application\nSurname: 李\ncity: Paris"


def test_durations_become_hours_that_can_be_added():
    [table] = tables(visible=[1.125, 0.375, 0.0625])
    assert table.columns == [("took (hours)", "REAL", [27, 9, 1.5])]


def test_a_sheet_that_excel_cannot_show_is_left_out():
    found = tables(visible=[1], hidden=[1], veryHidden=[1])
    assert [table.name for table in found] == ["visible", "hidden"]
    assert found[0].notes[0][:2] == ("hidden_sheets", {"sheets": "veryHidden"})
