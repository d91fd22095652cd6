import datetime
import sys
import zipfile

import pytest

from spacy_maxent.formats import Account, FormatError, read_records

pytest.importorskip("python_calamine")
openpyxl = pytest.importorskip("openpyxl")

TICKETS = [["text", "label"], ["Late", "a"]]


def workbook(path, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path / "a.xlsx")
    return path / "a.xlsx"


def test_cells_and_rows_read_as_they_are_shown(tmp_path):
    day, moment = datetime.date(2024, 1, 2), datetime.datetime(2024, 1, 2, 3, 4)
    rows = [[], [None, "March"], [None, "text", "label", "day", "at", "share", "done", "sum"]]
    path = workbook(
        tmp_path, Tickets=[*rows, [], [None, "é\nb", 7.0, day, moment, 0.1 + 0.2, True, "#N/A"]]
    )
    [record] = read_records(path)
    assert record.place == f"{path}, row 5"
    shown = ["é\nb", "7", "2024-01-02", "2024-01-02T03:04:00", "0.3", "TRUE", "#N/A"]
    assert list(record.fields.values()) == shown


def test_the_only_sheet_of_texts_is_read(tmp_path):
    account = Account()
    path = workbook(tmp_path, Notes=[["Export summary"], ["By Support"]], Empty=[], May=TICKETS)
    assert [record.text for record in read_records(path, account)] == ["Late"]
    assert account.summary()["files"][0]["sheet"] == "May"
    assert account.skipped_rows == {"in the other sheet 'Notes'": 2}


def test_of_two_tables_one_must_be_chosen(tmp_path):
    path = workbook(tmp_path, May=TICKETS, June=[["body", "id"], ["Lost", 1]])
    for sheet in (None, "July", "3"):
        with pytest.raises(FormatError, match="`sheet` to one of its sheets: 'May', 'June'"):
            list(read_records(path, sheet=sheet))
    for sheet in ("june", "2"):
        assert [record.text for record in read_records(path, sheet=sheet)] == ["Lost"]


def test_open_document(tmp_path):
    word = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    number = '<table:table-cell office:value-type="float" office:value="7"/>'
    rows = [word.format("text") + word.format("label"), word.format("Late") + number]
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    content = f'<table:table table:name="A">{table}</table:table>'
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest/>")
        file.writestr("content.xml", content)
    assert [(r.text, r.labels) for r in read_records(tmp_path / "a.ods")] == [("Late", ["7"])]


def test_a_damaged_workbook_is_named(write):
    with pytest.raises(FormatError, match=r"a\.xlsx: it cannot be read as a workbook"):
        list(read_records(write("a.xlsx", "text\nHi")))


@pytest.mark.parametrize(
    "name, module, extra",
    [("a.xlsx", "python_calamine", "excel"), ("a.parquet", "pyarrow", "parquet")],
)
def test_a_missing_library_names_its_extra(write, monkeypatch, name, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=rf"spacy-maxent\[{extra}\]"):
        list(read_records(write(name, "")))
