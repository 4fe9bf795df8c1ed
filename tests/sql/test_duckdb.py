"""In real DuckDB, exported SQL gives the rows that Apache Pig and Pigbook give."""

import duckdb
import pytest
from engines import DuckDb, SqlError
from judge import judge, share, translate
from suites import SUITES, conformance, generated

# On these, the SQL stops at one of the limits that the manual lists. Each has its error.
STOPS = {
    "aggregates/a-guarded-sum-beside-distinct-is-not-computed": "as a number",
    "datetime/ToDate-reads-eight-digits-without-dashes-as-a-year": "out of range",
    "expressions/biginteger-arithmetic-is-exact": "Overflow",
    "pigstorage/invalid-utf8-survives-as-bytearray-and-is-replaced-as-chararray": "valid UTF-8",
    "pigstorage/compressed-input-is-chosen-by-each-files-extension": "valid UTF-8",
}
# These fail in Pig, but DuckDB never computes the bad value. The manual lists that too.
RUNS_ON = ["join/join-with-an-empty-input-still-fails-on-the-other"]


def test_no_conformance_case_is_wrong_and_most_are_translated(pigbook, tmp_path):
    verdicts = judge(conformance(), pigbook, DuckDb(), tmp_path)
    assert [it for it in verdicts if it.kind == "wrong"] == []
    assert [it.name for it in verdicts if it.kind == "runs on"] == RUNS_ON
    stops = {it.name: it.detail for it in verdicts if it.kind == "stops"}
    assert stops.keys() == STOPS.keys()
    assert all(STOPS[name] in error for name, error in stops.items())
    assert share(verdicts) >= 0.85


@pytest.mark.parametrize("suite", ["edges", "rare"])
def test_every_operation_keeps_its_meaning_on_awkward_values(suite, pigbook, tmp_path):
    verdicts = judge(SUITES[suite](), pigbook, DuckDb(), tmp_path)
    assert [it for it in verdicts if it.kind != "same"] == []


def test_a_few_generated_scripts(pigbook, tmp_path):
    verdicts = judge(generated(20), pigbook, DuckDb(), tmp_path)
    assert [it for it in verdicts if it.kind == "wrong"] == []
    assert share(verdicts) >= 0.85


def translated(pigbook, folder, script, dialect="duckdb"):
    (folder / "script.pig").write_text(script)
    return translate(pigbook, dialect, ["script.pig"], folder)[0]


def rows_of(report, folder):
    return sorted(DuckDb().run(report["statements"], folder)[0])


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("n,name\n1,a\n", "header"),
        ("name,n\na,1\nname,n\n", "layout"),
        ("name,n\na,1\nb\n", "layout"),
        ("name,n\na,1,2\n", "layout"),
        ("name,n\na,1\n# a note,here\nb,2\n", "layout"),
        ('name,n\n"a"b,1\n', "layout"),
        ("name,n\na,1\n\nSource: a survey,\n", "note below"),
    ],
)
def test_a_row_that_autostorage_did_not_foresee_stops_even_a_count(text, error, pigbook, tmp_path):
    (tmp_path / "in.csv").write_text("name,n\na,1\nb,2\n")
    script = (
        "a = LOAD 'in.csv' USING AutoStorage(); n = FOREACH (GROUP a ALL) GENERATE COUNT_STAR(a);"
    )
    report = translated(pigbook, tmp_path, f"{script} DUMP n;")
    assert rows_of(report, tmp_path) == ["(2)"]
    (tmp_path / "in.csv").write_text(text)
    with pytest.raises(SqlError, match=error):
        rows_of(report, tmp_path)


def test_a_value_that_autostorage_did_not_foresee_is_an_error(pigbook, tmp_path):
    (tmp_path / "in.csv").write_text("name,n\na,1\nb,2\n")
    report = translated(pigbook, tmp_path, "a = LOAD 'in.csv' USING AutoStorage(); DUMP a;")
    for value in ("1.5", "007", "x", "$3", "9223372036854775808"):
        (tmp_path / "in.csv").write_text(f"name,n\na,{value}\n")
        with pytest.raises(SqlError, match=r"does not fit|Conversion"):
            rows_of(report, tmp_path)


@pytest.mark.parametrize(
    ("first", "second", "rows"),
    [
        ("1::BIGINT AS a", "5.5::DOUBLE AS a", ["(1.0)", "(5.5)"]),
        ("1::FLOAT AS a", "0.123456789012::DOUBLE AS a", ["(0.123456789012)", "(1.0)"]),
        ("1::BIGINT AS a", "'007' AS a", ["(007)", "(1)"]),
        ("1 AS a", "'new' AS b, 2 AS a", ["(1,)", "(2,new)"]),
        ("16777217 AS a", "1::FLOAT AS a", None),
        ("1e10::DOUBLE AS a", "'x' AS a", None),
    ],
)
def test_parquet_files_are_merged_as_pigbook_merges_them(first, second, rows, pigbook, tmp_path):
    (tmp_path / "in/a=9").mkdir(parents=True)
    for at, columns in enumerate([first, second]):
        duckdb.sql(f"SELECT {columns}").write_parquet(str(tmp_path / f"in/a=9/{at}.parquet"))
    report = translated(
        pigbook, tmp_path, "a = LOAD 'in' USING parquet.pig.ParquetLoader(); DUMP a;"
    )
    if rows:
        assert rows_of(report, tmp_path) == rows
    else:
        with pytest.raises(SqlError, match="disagree"):
            rows_of(report, tmp_path)


def test_an_empty_folder_has_no_rows_and_a_missing_one_is_an_error(pigbook, tmp_path):
    report = translated(pigbook, tmp_path, "a = LOAD 'in' AS (k:int); DUMP a;")
    with pytest.raises(SqlError, match="no file"):
        rows_of(report, tmp_path)
    (tmp_path / "in").mkdir()
    assert rows_of(report, tmp_path) == []
    (tmp_path / "in/_SUCCESS").touch()
    assert rows_of(report, tmp_path) == []


def test_a_file_that_spark_would_skip_is_refused(pigbook, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/part._COPYING_").write_text("1\n")
    report = translated(pigbook, tmp_path, "a = LOAD 'in'; DUMP a;", "spark")
    assert "._COPYING_" in report["errors"][0]["message"]
