"""Files that are far larger than they look, or whose values nest without end."""

import gzip
import struct
import zipfile

import pytest

MIB = 1 << 20
PIGGYBANK = "org.apache.pig.piggybank.storage"


def load(path, using):
    return f"a = LOAD '{path}' USING {using}; DUMP a;"


def bomb(path, start, filling, mebibytes):
    """Members of a gzip file may follow one another, so one is packed and then repeated."""
    member = gzip.compress(filling * (MIB // len(filling)))
    path.write_bytes(gzip.compress(start) + member * mebibytes)


def tuple_of(count):
    """The start of a BinStorage record."""
    return b"\x01\x02\x03n" + struct.pack(">I", count)


@pytest.mark.parametrize(
    "using", ["PigStorage()", "TextLoader()", "CSVExcelStorage()", "JsonLoader('n:int')"]
)
def test_a_line_of_two_gigabytes_is_refused(capped, using):
    with open(capped.folder / "line", "wb") as sparse:
        sparse.truncate(2 << 30)
    capped.refuses(load("line", using), "more than 64 MiB")


BOMBS = {
    "a line": ("in.gz", "PigStorage()", b"", b"x", "more than 64 MiB"),
    "an element": ("in.gz", f"{PIGGYBANK}.XMLLoader('a')", b"<a>", b"x", "more than 64 MiB"),
    "a JSON document": ("in.json.gz", "AutoStorage()", b"[", b"1,", "more than 512 MiB"),
    "a record": ("in.gz", "BinStorage()", tuple_of(1) + b"2\x7f\0\0\0", b"x", "more than 256 MiB"),
    "nulls": ("in.gz", "BinStorage()", tuple_of(1 << 31), b"\x01", "more than 20000000 values"),
    "a number": ("in.gz", "BinStorage()", tuple_of(1) + b"A\x0f\0\0\0", b"x", "1000000 digits"),
    "tuples": ("in.gz", "BinStorage()", tuple_of(1), b"n\0\0\0\x01", "more than 100 deep"),
}


@pytest.mark.parametrize("name", BOMBS)
def test_an_archive_that_unpacks_to_gigabytes_is_refused(capped, name):
    path, using, start, filling, cause = BOMBS[name]
    bomb(capped.folder / path, start, filling, 4000)
    capped.refuses(load(path, using), cause)


def test_json_that_nests_without_end_is_refused(capped):
    (capped.folder / "in.json").write_text('{"a":' * 100_000)
    capped.refuses(load("in.json", "AutoStorage()"), "more than 100 deep")


def test_brackets_without_end_in_a_field_are_a_null(capped):
    (capped.folder / "in").write_text(
        "\t".join(opening * 100_000 for opening in ["(", "{(", "[k#"])
    )
    assert capped.prints("a = LOAD 'in' AS (t:tuple(), b:bag{}, m:map[]); DUMP a;") == "(,,)\n"


def test_a_loaders_pattern_that_backtracks_is_refused(capped):
    (capped.folder / "in").write_text("a" * 5000)
    using = f"{PIGGYBANK}.MyRegExLoader('(?=a)(a|aa)+(?=b)')"
    capped.refuses(load("in", using), "gave up")


STRINGS = {
    "a false count": ([b'<sst uniqueCount="99999999999"/>'], "50000000 different texts"),
    "one endless text": ([b"<sst><si><t>", *[b"x" * MIB] * 65], "a text of more than 64 MiB"),
    "endless texts": (
        [b"<sst>", *[b"<si><t>%s</t></si>" % (b"x" * MIB)] * 513],
        "a part of more than 512 MiB",
    ),
}


@pytest.mark.parametrize("name", STRINGS)
def test_a_workbook_whose_shared_strings_would_not_fit_is_refused(capped, name):
    pieces, cause = STRINGS[name]
    path = capped.folder / "in.xlsx"
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
        book.open("xl/sharedStrings.xml", "w") as part,
    ):
        part.writelines(pieces)
    capped.refuses(load("in.xlsx", "AutoStorage()"), cause)


def test_a_sheet_that_repeats_a_long_text_is_refused(capped):
    schemas = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = '<Relationships><Relationship Id="r" Type="{}" Target="{}"/></Relationships>'
    rows = '<row><c t="s"><v>0</v></c></row>' * 600
    parts = {
        "_rels/.rels": link.format(f"{schemas}/officeDocument", "xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": link.format(f"{schemas}/worksheet", "worksheets/one.xml"),
        "xl/workbook.xml": f'<workbook xmlns:r="{schemas}">'
        '<sheets><sheet name="one" r:id="r"/></sheets></workbook>',
        "xl/sharedStrings.xml": f"<sst><si><t>{'x' * MIB}</t></si></sst>",
        "xl/worksheets/one.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
    }
    with zipfile.ZipFile(capped.folder / "in.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        for name, text in parts.items():
            book.writestr(name, text)
    capped.refuses(load("in.xlsx", "AutoStorage()"), "sheet holds more than 512 MiB")
