"""In real DuckDB, exported SQL gives the rows that Apache Pig and Pigbook give."""

from engines import DuckDb
from judge import judge, share
from suites import awkward, conformance, generated

# On these, the SQL stops at one of the limits that the manual lists. Each has its error.
STOPS = {
    "datetime/ToDate-reads-eight-digits-without-dashes-as-a-year": "out of range",
    "expressions/biginteger-arithmetic-is-exact": "Overflow",
    "pigstorage/invalid-utf8-survives-as-bytearray-and-is-replaced-as-chararray": "valid UTF-8",
    "pigstorage/compressed-input-is-chosen-by-each-files-extension": "valid UTF-8",
}


def test_no_conformance_case_is_wrong_and_most_are_translated(pigbook, tmp_path):
    verdicts = judge(conformance(), pigbook, DuckDb(), tmp_path)
    assert [it for it in verdicts if it.kind in ("wrong", "runs on")] == []
    stops = {it.name: it.detail for it in verdicts if it.kind == "stops"}
    assert stops.keys() == STOPS.keys()
    assert all(STOPS[name] in error for name, error in stops.items())
    assert share(verdicts) >= 0.73


def test_every_operation_keeps_its_meaning_on_awkward_values(pigbook, tmp_path):
    verdicts = judge(awkward(), pigbook, DuckDb(), tmp_path)
    assert [it for it in verdicts if it.kind != "same"] == []


def test_a_few_generated_scripts(pigbook, tmp_path):
    verdicts = judge(generated(20), pigbook, DuckDb(), tmp_path)
    assert [it for it in verdicts if it.kind == "wrong"] == []
    assert share(verdicts) >= 0.85
