"""Tests of reading pipes, which can be read only once and may block for ever."""

import os
import subprocess
import threading

import pytest

ROWS = "1\n2\n3\n"
LOAD = "a = LOAD '/dev/stdin' AS (k:int);"
BY_KEY = f"{LOAD} g = GROUP a BY k;"
# Scripts in which one run has several readers of the LOAD, with the rows that they print.
SHARED = {
    "a union": (f"{LOAD} DUMP (UNION a, a);", "(1) (1) (2) (2) (3) (3)"),
    "two stores": (
        f"{LOAD} STORE a INTO 'a'; STORE (FILTER a BY k > 2) INTO 'b'; DUMP (LOAD '{{a,b}}');",
        "(1) (2) (3) (3)",
    ),
    "a scalar": (
        f"{LOAD} n = FOREACH (GROUP a ALL) GENERATE COUNT(a); DUMP (FOREACH a GENERATE n.$0);",
        "(3) (3) (3)",
    ),
    "a distinct count": (
        f"{BY_KEY} r = FOREACH g {{ d = DISTINCT a.k; GENERATE COUNT(d), SUM(a.k); }}; DUMP r;",
        "(1,1) (1,2) (1,3)",
    ),
    "an aggregate beside a flatten": (
        f"{BY_KEY} DUMP (DISTINCT (FOREACH g GENERATE FLATTEN(a), COUNT(a)));",
        "(1,1) (2,1) (3,1)",
    ),
}
TWICE = {
    "two loads": f"{LOAD} DUMP (UNION a, (LOAD '/dev/stdin'));",
    "two dumps": f"{LOAD} DUMP a; DUMP a;",
    "a guess of the format": "DUMP (LOAD '/dev/stdin' USING AutoStorage());",
}


@pytest.mark.parametrize("loader", ["PigStorage()", "TextLoader()", "CSVExcelStorage()"])
def test_a_pipe_is_read_once(capped, loader):
    loader = loader.replace("CSV", "org.apache.pig.piggybank.storage.CSV")
    done = capped.run(f"DUMP (LOAD '/dev/stdin' USING {loader});", piped=ROWS * 50_000)
    assert done.stdout == "(1)\n(2)\n(3)\n" * 50_000, done.stderr


@pytest.mark.parametrize("name", SHARED)
def test_the_readers_in_one_run_share_a_pipe(capped, name):
    done = capped.run(SHARED[name][0], piped=ROWS)
    assert " ".join(sorted(done.stdout.split())) == SHARED[name][1], done.stderr


@pytest.mark.parametrize("name", TWICE)
def test_a_second_read_is_refused(capped, name):
    done = capped.run(TWICE[name], piped=ROWS)
    assert done.returncode and "twice, since it is a pipe" in done.stderr


def test_a_named_pipe_is_read_again_by_a_later_statement(capped):
    os.mkfifo(capped.folder / "pipe")
    # The writer blocks on the second pipe until the first DUMP has finished.
    os.mkfifo(capped.folder / "gate")
    writer = "echo 1 > pipe; echo between > gate; echo 2 > pipe"
    with subprocess.Popen(["timeout", "60", "sh", "-c", writer], cwd=capped.folder):
        script = "a = LOAD 'pipe'; DUMP a;\ncat gate\nDUMP a;"
        assert capped.prints(script) == "(1)\nbetween\n(2)\n"


def test_a_copy_waits_for_the_writer(capped):
    pipe = capped.folder / "pipe"
    os.mkfifo(pipe)
    writer = threading.Timer(1, pipe.write_text, [ROWS])
    writer.daemon = True
    writer.start()
    assert capped.prints("cp pipe rows\ncat rows") == ROWS


def test_a_pipe_in_place_of_a_jar_is_passed_over_with_a_warning(capped):
    os.mkfifo(capped.folder / "pipe")
    done = capped.run("REGISTER 'pipe';")
    assert done.returncode == 0 and "no ordinary file" in done.stderr


def test_a_pipe_in_place_of_a_lookup_file_is_refused(capped):
    os.mkfifo(capped.folder / "pipe")
    script = """DEFINE found org.apache.pig.piggybank.evaluation.string.LookupInFiles();
        DUMP (FOREACH (LOAD 'in' AS (k:chararray)) GENERATE found(k, 'pipe'));"""
    capped.refuses(script, "no ordinary file")
