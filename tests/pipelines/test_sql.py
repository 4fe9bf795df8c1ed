"""`pigbook sql` and `%sql` as a user calls them."""

import json
import subprocess

import duckdb
import pytest
from manual import examples

SCRIPT = """\
sales = LOAD '$input' AS (shop:chararray, amount:int);
large = FILTER sales BY amount > $least;
shops = GROUP large BY shop;
totals = FOREACH shops GENERATE group AS shop, COUNT(large) AS sales, MAX(large.amount) AS most;
DUMP totals;
"""
PARAMETERS = ["-p", "input=sales.tsv", "-p", "least=1"]


@pytest.fixture
def sql(pigbook, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sales.tsv").write_text("north\t3\nnorth\t5\nsouth\t1\n")

    def run(script, *arguments, name="script.pig"):
        (tmp_path / name).write_text(script)
        return subprocess.run([pigbook, "sql", *arguments, name], capture_output=True, text=True)

    return run


def rows(text):
    return duckdb.connect().execute(text).fetchall()


def test_the_text_is_one_script_that_duckdb_runs(sql):
    done = sql(SCRIPT, *PARAMETERS)
    assert (done.returncode, done.stderr) == (0, "")
    assert rows(done.stdout) == [("north", 2, 5)]


def test_the_manuals_example(sql):
    blocks = examples("pipelines.md")
    at = next(at for at, it in enumerate(blocks) if it.startswith("SET VARIABLE"))
    assert sql(blocks[at - 1]).stdout.endswith(blocks[at])


def test_a_notebook_and_a_file_of_parameters(sql, tmp_path):
    (tmp_path / "values").write_text("input=sales.tsv\nleast=4\n")
    cells = [{"cell_type": "code", "source": line} for line in SCRIPT.splitlines()]
    notebook = {"cells": cells, "metadata": {"kernelspec": {"language": "pig"}}, "nbformat": 4}
    done = sql(json.dumps(notebook), "-m", "values", name="sales.ipynb")
    assert rows(done.stdout) == [("north", 1, 5)]


def test_a_refusal_is_at_its_place_and_no_sql_is_printed(sql):
    script = "a = LOAD 'sales.tsv';\nDUMP a;\nb = FOREACH a GENERATE RANDOM();\nDUMP b;\nrmf out\n"
    done = sql(script)
    assert (done.returncode, done.stdout) == (1, "")
    assert "RANDOM has no exact translation for DuckDB" in done.stderr
    (report,) = json.loads(sql(script, "--format", "json").stdout)["scripts"]
    assert (report["status"], report["statements"]) == ("refused", [])
    assert sorted((it["line"], it["column"]) for it in report["errors"]) == [(3, 24), (5, 1)]


@pytest.mark.parametrize("script", ["DUMP nothing;", SCRIPT, "a = LOAD;"])
def test_a_script_that_cannot_be_bound_is_trouble(sql, script):
    done = sql(script)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("error: ")


@pytest.mark.parametrize(
    "script",
    [
        "%declare x `touch ran`\na = LOAD '$x'; DUMP a;",
        "sh touch ran\na = LOAD 'sales.tsv'; DUMP a;",
        "a = STREAM (LOAD 'sales.tsv') THROUGH `touch ran`; DUMP a;",
        "REGISTER 'f.py' USING streaming_python AS f;\n"
        "a = FOREACH (LOAD 'sales.tsv') GENERATE f.f($0); DUMP a;",
    ],
)
def test_nothing_of_the_script_runs(sql, script, tmp_path):
    (tmp_path / "f.py").write_text("open('ran', 'w')\ndef f(x): return x\n")
    assert sql(script).returncode in (1, 2)
    assert not (tmp_path / "ran").exists()


def test_paths_stay_text(sql, tmp_path):
    (tmp_path / "it's'';--.tsv").write_text("x\n")
    done = sql("a = LOAD 'it\\'s\\'\\';--.tsv'; STORE a INTO 'o\\'; DROP TABLE t';")
    rows(done.stdout)
    assert [it.read_text() for it in (tmp_path / "o'; DROP TABLE t").iterdir()] == ["x\n"]


@pytest.mark.parametrize(
    "value",
    [" + ".join(["n"] * 900), "(" * 40 + "n" + " > 0 ? 1 : 2)" * 40],
    ids=["deep", "doubling"],
)
def test_an_expression_that_is_too_large_is_refused(sql, value):
    done = sql(f"a = LOAD 'sales.tsv' AS (s, n:int); b = FOREACH a GENERATE {value}; DUMP b;")
    assert done.returncode == 1
    assert "an expression of this size" in done.stderr


def test_a_long_script_and_a_long_condition(sql):
    condition = " OR ".join(f"n == {it}" for it in range(5, 3000))
    steps = "a = FOREACH a GENERATE n;" * 100
    done = sql(f"a = LOAD 'sales.tsv' AS (s, n:int); {steps} DUMP (FILTER a BY {condition});")
    assert rows(done.stdout) == [(5,)]


@pytest.mark.parametrize("dialect", ["duckdb", "spark"])
def test_a_store_over_its_own_input_is_refused(sql, dialect):
    script = "a = LOAD 'in'; STORE a INTO 'in' USING PigStorage(',', '-overwrite');"
    assert "the place that its rows are loaded from" in sql(script, "--dialect", dialect).stderr
