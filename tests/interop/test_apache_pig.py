"""Apache Pig reads what we store, and we read what it stores."""

import pytest

ROWS = [
    ["1", "5000000000", "1.5", "-2.5E-9", "true", 'Zoë "😀" \\', "raw"]
    + ["2020-01-02T03:04:05.678Z", "(1,a)", "{(2,b),(3,)}", "[k#v,zz#w,a#x]"],
    ["2", "", "", "", "", "", "", "", "", "", ""],
    ["3", "-1", "0.0", "1.0E300", "false", "x" * 70_000, "7", "1969-12-31T23:59:59.999Z"]
    + ["(,b)", "{}", "[]"],
]
FIELDS = (
    "id:int, l:long, f:float, d:double, ok:boolean, s:chararray, r:bytearray, at:datetime, "
    "t:(n:int, c:chararray), b:{item:(n:int, c:chararray)}, m:map[chararray]"
)
BIG_ROWS = [["-123456789012345678901234567890", "1.50"], ["255", "-1E+30"]]
BIG_FIELDS = "i:biginteger, d:bigdecimal"

PIGGYBANK_AVRO = "org.apache.pig.piggybank.storage.avro.AvroStorage()"
FORMATS = {
    "avro": ("AvroStorage()", "AvroStorage()"),
    "json": ("JsonStorage()", "JsonLoader()"),
    "binary": ("BinStorage()", "BinStorage()"),
    "schema": ("PigStorage('|', '-schema')", "PigStorage('|')"),
}


@pytest.fixture
def store_with_both(ours, apache, tmp_path):
    """Stores the same rows into the folders `ours` and `theirs`."""

    def store(storer, rows, fields):
        lines = "".join("\t".join(row) + "\n" for row in rows)
        (tmp_path / "in.tsv").write_text(lines, encoding="utf-8")
        for engine, folder in [(ours, "ours"), (apache, "theirs")]:
            engine(f"a = LOAD 'in.tsv' AS ({fields}); STORE a INTO '{folder}' USING {storer};")

    return store


def shown(engine, folder, loader):
    return engine(f"a = LOAD '{folder}' USING {loader}; DESCRIBE a; DUMP a;").stdout.splitlines()


def assert_each_reads_the_other(ours, apache, loader, count):
    expected = shown(apache, "theirs", loader)
    assert len(expected) == 1 + count
    assert shown(apache, "ours", loader) == expected
    assert shown(ours, "theirs", loader) == expected


@pytest.mark.parametrize("name", FORMATS)
def test_each_reads_what_the_other_stores(name, store_with_both, ours, apache):
    storer, loader = FORMATS[name]
    store_with_both(storer, ROWS, FIELDS)
    assert_each_reads_the_other(ours, apache, loader, len(ROWS))


def test_each_reads_the_others_avro_under_piggybanks_class(store_with_both, ours, apache):
    store_with_both(PIGGYBANK_AVRO, [row[:7] for row in ROWS], FIELDS.split(", at:")[0])
    assert_each_reads_the_other(ours, apache, PIGGYBANK_AVRO, len(ROWS))


@pytest.mark.parametrize("name", ["json", "binary", "schema"])
@pytest.mark.parametrize(("rows", "fields"), [(ROWS, FIELDS), (BIG_ROWS, BIG_FIELDS)])
def test_parts_are_the_same_byte_for_byte(name, rows, fields, store_with_both, tmp_path):
    store_with_both(FORMATS[name][0], rows, fields)
    ours, theirs = (tmp_path / folder / "part-m-00000" for folder in ["ours", "theirs"])
    assert ours.read_bytes() == theirs.read_bytes() != b""


@pytest.mark.parametrize("codec", ["deflate", "snappy"])
def test_we_read_avro_that_pig_compressed(codec, ours, apache, tmp_path):
    (tmp_path / "in.tsv").write_text("".join(f"{n}\tword {n}\n" for n in range(20_000)))
    apache(
        f"SET mapred.output.compress true; SET avro.output.codec {codec};"
        "a = LOAD 'in.tsv' AS (n:int, s:chararray); STORE a INTO 'out' USING AvroStorage();"
    )
    assert codec.encode() in (tmp_path / "out" / "part-m-00000.avro").read_bytes()[:400]
    ours("a = LOAD 'out' USING AvroStorage(); STORE a INTO 'copy';")
    assert (tmp_path / "copy" / "part-m-00000").read_text() == (tmp_path / "in.tsv").read_text()
