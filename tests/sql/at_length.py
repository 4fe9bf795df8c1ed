"""The long runs of the judge, which `make test-sql` starts and CI leaves out."""

import engines
import pytest
from judge import judge, share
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
