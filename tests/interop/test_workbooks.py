"""AutoStorage reads the workbooks that openpyxl writes."""

from datetime import date, datetime, time

import pytest
from openpyxl import Workbook
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900

TABLE = [
    ["Zip code", "Budget", "Wards", "Founded", "Opens", "Coastal"],
    ["00501", 1.234, 3, date(2024, 3, 4), time(8, 30), True],
    ["10001", None, 12, datetime(2024, 4, 1, 10, 20, 30)],
]
SHOWN = [
    "a: {Zip_code: chararray,Budget: double,Wards: long,Founded: datetime,Opens: chararray,"
    "Coastal: boolean}",
    "(00501,1.234,3,2024-03-04T00:00:00.000Z,08:30:00,true)",
    "(10001,,12,2024-04-01T10:20:30.000Z,,)",
]


@pytest.fixture
def load(ours, tmp_path):
    def save_and_load(sheets, options="", epoch=CALENDAR_WINDOWS_1900, fails=False):
        book = Workbook(write_only=True)
        book.epoch = epoch
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "in.xlsx")
        script = f"a = LOAD 'in.xlsx' USING AutoStorage('{options}'); DESCRIBE a; DUMP a;"
        return ours(script, fails=fails)

    return save_and_load


@pytest.mark.parametrize("epoch", [CALENDAR_WINDOWS_1900, CALENDAR_MAC_1904])
def test_cells_keep_their_types(epoch, load):
    result = load({"Towns": TABLE}, epoch=epoch)
    assert result.stdout.splitlines() == SHOWN
    assert "warning" not in result.stderr


def test_a_table_is_found_below_a_title_and_beside_empty_columns(load):
    result = load({"Towns": [["Census"], [], *([None, *row] for row in TABLE), []]})
    assert result.stdout.splitlines() == SHOWN
    assert "'Census' (in.xlsx line 1)" in result.stderr


def test_an_error_cell_is_null_with_a_warning(load):
    result = load({"Towns": [["town", "share"], ["Ash", 0.5], ["Elm", "#DIV/0!"]]})
    assert result.stdout.splitlines()[1:] == ["(Ash,0.5)", "(Elm,)"]
    assert "'#DIV/0!' (in.xlsx line 3)" in result.stderr


def test_other_sheets_are_named_and_can_be_chosen(load):
    sheets = {"Notes": [["note"], ["none"]], "All towns": TABLE}
    assert "-sheet All towns" in load(sheets).stderr
    assert load(sheets, "-sheet All towns").stdout.splitlines() == SHOWN
    assert "Notes, All towns" in load(sheets, "-sheet Towns", fails=True).stderr
