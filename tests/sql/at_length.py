"""The long runs of the judge, which `make test-sql` starts and CI leaves out."""

import duckdb
import engines
import pytest
from judge import judge, share, translate
from suites import awkward, conformance, generated, workloads


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    with engines.spark(tmp_path_factory.mktemp("spark")) as engine:
        yield engine


def check(verdicts, floor):
    assert [it for it in verdicts if it.kind == "wrong"] == []
    assert share(verdicts) >= floor


@pytest.mark.parametrize(("suite", "floor"), [(workloads, 1), (generated, 0.95)])
def test_duckdb(suite, floor, pigbook, tmp_path):
    check(judge(suite(), pigbook, engines.DuckDb(), tmp_path), floor)


@pytest.mark.parametrize(
    ("suite", "floor"),
    [(workloads, 1), (awkward, 0.75), (conformance, 0.55), (lambda: generated(300), 0.7)],
)
def test_spark(suite, floor, spark, pigbook, tmp_path):
    check(judge(suite(), pigbook, spark, tmp_path), floor)


def test_spark_reads_a_folder_as_pigbook_does(spark, pigbook, tmp_path):
    for folder in ("text", "parquet"):
        (tmp_path / folder).mkdir()
    for at, name in enumerate(["a b", "a!", "a+", "a0", "a[1]"]):
        (tmp_path / "text" / name).write_text(f"{at + 1}\n")
    for at, columns in enumerate(["1 AS a", "2 AS a, 'new' AS b"]):
        duckdb.sql(f"SELECT {columns}").write_parquet(str(tmp_path / f"parquet/{at}.parquet"))
    script = "a = RANK (LOAD 'text'); b = LOAD 'parquet' USING parquet.pig.ParquetLoader();"
    (tmp_path / "script.pig").write_text(f"{script} DUMP a; DUMP b;")
    statements = translate(pigbook, "spark", ["script.pig"], tmp_path)[0]["statements"]
    ranked, merged = map(sorted, spark.run(statements, tmp_path))
    assert ranked == [f"({at},{at})" for at in range(1, 6)]
    assert merged == ["(1,)", "(2,new)"]
