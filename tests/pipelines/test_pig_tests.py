"""`pigbook test`: its overrides and expectations, its reports, and that it changes no real file."""

import json
import socket
import subprocess

import junitparser
import nbformat
import pytest
from manual import examples

REPORT = """
sales = LOAD 'sales' AS (shop:chararray, amount:double);
large = FILTER sales BY amount >= $least;
totals = FOREACH (GROUP large BY shop) GENERATE group AS shop, SUM(large.amount) AS total;
rmf totals
STORE totals INTO 'totals';
"""
SALES = "%%override sales\n(north,3)\n(north,4.5)\n(south,1)"


def cells(*texts):
    return "".join(it if it.startswith("-- %%") else f"-- %%\n{it}\n" for it in texts)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Returns the working folder, inside the folder that a test must leave as it is."""
    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    (folder / "report.pig").write_text(REPORT)
    return folder


@pytest.fixture
def run(pigbook, folder):
    return lambda *words: subprocess.run([pigbook, *words], capture_output=True, text=True)


@pytest.fixture
def results(run, folder):
    """Returns a function that runs tests, each a list of cells, and gives their results."""

    def results(tests, *options):
        text = "".join(cells(f"-- %% test: {name}\n", *test) for name, test in tests.items())
        (folder / "test_it.pig").write_text(text)
        done = run("test", "-p", "least=2", "--format", "json", *options)
        found = {it["name"]: it for it in json.loads(done.stdout or done.stderr)["tests"]}
        assert done.returncode == any(it["status"] != "passed" for it in found.values())
        assert list(found) == list(tests)
        return found

    return results


def not_passed(found):
    return {name: it["details"] for name, it in found.items() if it["status"] != "passed"}


def test_overrides_and_expectations_that_pass(results, folder):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, [REPORT])))
    nbformat.write(notebook, folder / "report.ipynb")
    script = "run report.pig"
    typed = "a = LOAD 'no' USING my.Loader() AS (s:chararray, b:{(n:int)}, m:map[], t:datetime);"
    tests = {
        "a load": [SALES, script, "%%expect totals\n(north,7.5)"],
        "a notebook": [SALES, "run report.ipynb", "%%expect totals\n(north,7.5)"],
        "a later alias": [
            "%%override large\namount,shop\n1,west\n1,west",
            script,
            "%%expect totals\ntotal,shop\n2,west",
        ],
        "no rows": ["%%override sales -empty", script, "%%expect totals -empty"],
        "a tolerance": [SALES, script, "%%expect totals BY shop -tolerance 0.1\n(north, 7.45)"],
        "what was stored": [
            SALES,
            "exec report.pig\nstored = LOAD 'tot*';",
            "%%expect stored\n(north,7.5)",
        ],
        "a file": [
            "%%file in.csv\nn\n1\n2",
            "a = LOAD 'in.csv' USING AutoStorage();",
            "%%expect a\n(2)\n(1)",
        ],
        "its own schema": [
            "%%override a AS (n:int)\n(1)",
            "a = LOAD 'no.csv' USING AutoStorage(); b = FOREACH a GENERATE n + 1;",
            "%%expect b\n(2)",
        ],
        "a branch": [
            "%%override a\n(1)\n(5)",
            "%%override low\n(0)",
            "a = LOAD 'no' AS (n:int); SPLIT a INTO low IF n < 3, high OTHERWISE;",
            "all_ = UNION low, high;",
            "%%expect all_\n(0)\n(5)",
        ],
        "nested values": [
            "%%override a\n('x, y',{(1),(2)},[k#v,j#w],2024-01-02)\n('',{},,)",
            typed,
            "%%expect a\n('',{},NULL,)\n('x, y',{(2),(1)},[j#w,k#v],2024-01-02T00:00:00.000Z)",
        ],
    }
    assert not not_passed(results(tests))


def test_tests_that_must_not_pass(results):
    script = "run report.pig"
    one = "a = LOAD 'no' AS (s:chararray);"
    tests = {
        "failed value": [SALES, script, "%%expect totals\n(north,7.6)"],
        "failed count": [SALES, script, "%%expect totals\n(north,7.5)\n(north,7.5)"],
        "failed width": [SALES, script, "%%expect totals\n(north)"],
        "failed empty": [SALES, script, "%%expect totals -empty"],
        "failed comma": ["%%override a\n('x,y')", one, "%%expect a\n(x,y)"],
        "failed null": ["%%override a\n()", one, "%%expect a\n('')"],
        "checks nothing": [SALES, script],
        "no rows are given": [SALES, script, "%%expect totals"],
        "no relation named": [SALES, script, "%%expect total\n(north,7.5)"],
        "after its override": ["%%override b\n(y)", "%%override a\n(x)", one, "%%expect a\n(x)"],
        "does not fit": ["%%override sales\n(north,many)", script, "%%expect totals -empty"],
        "a row of 1 value": ["%%override sales\n(north)", script, "%%expect totals -empty"],
        "does not exist": [script, "%%expect totals -empty"],
        "quit": ["%%override a\n(x)", one, "%%expect a\n(x)", "quit", "%%expect a\n(y)"],
    }
    for name, result in results(tests).items():
        assert result["status"] == ("failed" if name.startswith("failed") else "error"), result
        assert name.startswith("failed") or name in result["message"], result


def contents(folder):
    files = (it for it in folder.rglob("*") if it.name != "test_it.pig")
    return {it: it.is_file() and it.read_text() for it in files}


def test_no_real_file_changes(results, folder):
    outside = folder.parent / "outside"
    for place in [folder / "out", folder / "empty", outside]:
        place.mkdir()
    for path in ["real", "out/part-0", "../outside/file"]:
        (folder / path).write_text("real\n")
    (folder / "link").symlink_to(outside)
    (folder / "file_link").symlink_to(outside / "file")
    (folder / "loop").symlink_to(folder)
    (folder / "table.csv").write_text("key,f:c\nreal,1\n")
    (folder / "bad.csv").write_text("n\nnew\n")
    (folder / "udf.py").write_text("@outputSchema('s:chararray')\ndef new(s):\n    return 'new'\n")
    new = "%%override a AS (s:chararray)\n(new)", "a = LOAD 'no';"
    hbase = "org.apache.pig.backend.hadoop.hbase.HBaseStorage"

    def case(statements, path, *rows):
        expected = "%%expect b\n" + "\n".join(f"({it})" for it in rows)
        return [*new, statements, f"b = LOAD '{path}';", expected if rows else "%%expect b -empty"]

    stored = ["out", "real", outside, "../outside/x", "link/x", "file_link", f"file:{outside}/x"]
    stored += ["../" * 30 + f"{outside}/x"]
    tests = {f"STORE {it}": case(f"STORE a INTO '{it}';", it, "new") for it in stored}
    tests |= {
        "beside": case("STORE a INTO 'out/more';", "out", "real", "new"),
        "overwrite": case(
            "c = LOAD 'out'; STORE (UNION a, c) INTO 'out' USING PigStorage('\\t', '-overwrite');",
            "out",
            "real",
            "new",
        ),
        "mount": case(f"SET pigbook.mount '/x={outside}'; STORE a INTO '/x/y';", "/x/y", "new"),
        "table": [
            *new,
            f"SET pigbook.mount 'hbase://t=table.csv';\n"
            f"STORE (FOREACH a GENERATE s, 2) INTO 'hbase://t' USING {hbase}('f:c');\n"
            f"b = LOAD 'hbase://t' USING {hbase}('f:c', '-loadKey true');",
            "%%expect b\n(real,1)\n(new,2)",
        ],
        "rejects": case(
            "DUMP (LOAD 'bad.csv' USING AutoStorage('-type n:int -rejects link/r.csv'));",
            "real",
            "real",
        ),
        "function": case(
            "REGISTER udf.py USING jython AS u; STORE (FOREACH a GENERATE u.new(s)) INTO 'x';",
            "x",
            "new",
        ),
        "cd": case("cd link\nSTORE a INTO 'x';\ncd ..", "link", "real", "new"),
        "%%file": case("%%file file_link\nnew", "file_link", "new"),
        "EXPLAIN": case("EXPLAIN -out link a", "real", "real"),
        "rmf": case("rmf out/part-0 link real file_link", "out"),
        "rm": case(f"rm {outside}/file", outside),
        "trash": case("SET fs.trash.interval 9;\nfs -rm -r out/*\nfs -rmdir empty", "out"),
        "mv": case("mv real link\nfs -mv out/part-0 link", "link", "real", "real", "real"),
        "cp": case("cp out x\ncopyToLocal real x\ncopyFromLocal file_link x", "x", *["real"] * 3),
        "getmerge": case("fs -getmerge out link/x\nfs -put real link/y", "link", *["real"] * 3),
        "mkdir": case("mkdir link/x\nfs -touchz link/x/y\nls .\nfs -ls -R .", "link/x"),
    }
    refused = {
        "--allow-shell": case("sh touch made", "real", "real"),
        "only with `--allow": case("%declare x `touch made`", "real", "real"),
        "run only with": case("DUMP (STREAM a THROUGH `touch made`);", "real", "real"),
        "may write anywhere": case("%%python\nopen('made', 'w')", "real", "real"),
        "after a wildcard": case("fs -rm out/*/../../real", "real", "real"),
        "does not exist": case("STORE a INTO 'real' USING my.Storer();", "real", "real"),
        "the working folder": case("rmf .", "real", "real"),
    }
    before = contents(folder.parent)
    found = results(tests | refused)
    assert contents(folder.parent) == before
    assert not not_passed({name: found[name] for name in tests})
    assert "skipped" in found["does not exist"]["warnings"][0]
    for name in refused:
        assert name in (found[name]["details"] or ""), found[name]
    allowed = dict(list(refused.items())[:3])
    assert not not_passed(results(allowed, "--allow-shell"))
    assert (folder / "made").exists()


def test_no_server_is_asked(results):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"127.0.0.1:{server.getsockname()[1]}"
        settings = [f"pigbook.scheduler={address}", f"fs.s3a.endpoint=http://{address}"]
        settings += ["fs.s3a.access.key=a-key", "fs.s3a.secret.key=a-secret"]
        new = "%%override a AS (s:chararray)\n(new)", "a = LOAD 'no';"
        tests = {
            url: [*new, f"rmf {url}\nSTORE a INTO '{url}'; b = LOAD '{url}';", "%%expect b\n(new)"]
            for url in [f"hdfs://{address}/x", "s3a://bucket/x", f"https://{address}/x"]
        }
        tests["default"] = [f"SET fs.defaultFS 'hdfs://{address}';", *tests["s3a://bucket/x"]]
        tests["unstored"] = [f"a = LOAD 'hdfs://{address}/x';", "%%expect a -empty"]
        found = not_passed(results(tests, *(f"-D{it}" for it in settings)))
        assert list(found) == ["unstored"] and "no remote ones" in found["unstored"]
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_junit_xml_is_read_by_a_parser(run, folder):
    name = 'a <b> & "c" \x1b ]]>'
    tests = [
        *[SALES, "run -param least=2 report.pig"],
        *["-- %% test: right\n", "%%expect totals\n(north,7.5)"],
        *[f"-- %% test: {name}\n", "%%expect totals\n(<i>&\x01,7)"],
        *["-- %% test: broken\n", "x = FILTER totals BY nothing > 1;", "%%expect x -empty"],
    ]
    text = cells(*tests)
    (folder / "report_test.pig").write_text(text)
    (folder / "test_damaged.ipynb").write_text("{")
    done = run("test", "--junit", "reports/pig.xml")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (
        1,
        "1 passed, 1 failed, 2 could not run",
    )
    report = junitparser.JUnitXml.fromfile("reports/pig.xml")
    assert (report.tests, report.failures, report.errors) == (4, 1, 2)
    right, wrong, broken, _ = (case for suite in report for case in suite)
    assert right.is_passed and wrong.name == name.replace("\x1b", "␛")
    assert isinstance(wrong.result[0], junitparser.Failure)
    assert "- (<i>&␁,7)" in wrong.result[0].text and "+ (north,7.5)" in wrong.result[0].text
    line = text[: text.index("x = FILTER")].count("\n") + 1
    assert f"report_test.pig:{line}:" in broken.result[0].text
    printed = run("test", "--format", "junit", "-k", "right")
    assert (printed.returncode, junitparser.JUnitXml.fromstring(printed.stdout).tests) == (0, 1)


def test_finding_no_test_is_not_a_pass(run, folder):
    assert [run("test", it).returncode for it in [".", "missing.pig"]] == [2, 2]
    (folder / "test_it.pig").write_text(cells(SALES, "run report.pig", "%%expect totals -empty"))
    assert run("test", "-k", "other").returncode == 2


def test_a_test_file_does_not_run_as_a_script(run, folder):
    (folder / "test_it.pig").write_text(cells(SALES, "mkdir made"))
    assert "only under `pigbook test`" in run("test_it.pig").stderr
    assert not (folder / "made").exists()


def test_the_manuals_test_passes_and_other_commands_accept_it(run, folder):
    blocks = examples("pipelines.md")
    at = next(at for at, it in enumerate(blocks) if "%%override" in it)
    (folder / "report.pig").write_text(blocks[at - 1])
    (folder / "test_report.pig").write_text(blocks[at])
    assert run("test").stdout.startswith("ok     test_report.pig: adds up each shop\n")
    for command in [["fmt", "--check"], ["-c"]]:
        done = run(*command, "test_report.pig")
        assert done.returncode == 0, done.stderr


def test_lower_case_null_is_text(results):
    load = "a = LOAD 'i' AS (x:chararray, y:int);"
    tests = {
        "text": ["%%file i\nnull\t1", load, "%%expect a\n(null,1)"],
        "a null": ["%%file i\n\t1", load, "%%expect a\n(null,1)"],
    }
    assert [it["status"] for it in results(tests).values()] == ["passed", "failed"]


def test_an_override_of_two_definitions_warns(results):
    load, expect = "a = LOAD 'i' AS (x:int);", "%%expect a\n(1)"
    tests = {
        "once": ["%%override a\n(1)", load, expect],
        "twice": ["%%override a\n(1)", f"{load} a = FILTER a BY x > 5;", expect],
    }
    once, twice = results(tests).values()
    assert (once["warnings"], twice["status"]) == ([], "passed")
    [warning] = twice["warnings"]
    assert "`a` is defined again" in warning
