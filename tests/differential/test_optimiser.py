"""Checks that generated scripts give the same rows with the optimiser on and off."""

import os
import subprocess
from pathlib import Path

import pytest
from compare import judge
from reference import runner
from shapes import JoinScript

from scripts import Script

SEEDS = int(os.environ.get("OPTIMISER_SEEDS", 120))
# Tiny splits and batches make these small inputs count as large, so that they are sampled and
# filtered by keys.
LARGE = ["-Dpigbook.split.bytes=8", "-Dpigbook.batch.rows=4", "-Dpigbook.threads=2"]


def rows(pigbook, folder, script, flags):
    command = [pigbook, *flags, "-e", "\n".join(script.statements)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert "bug in Pigbook" not in done.stderr and "panicked" not in done.stderr, done.stderr
    found = [runner.canonical(it) for it in done.stdout.splitlines() if it.startswith("(")]
    return None if done.returncode else sorted(found)


@pytest.mark.parametrize("half", [0, 1])
def test_the_optimiser_changes_no_rows(pigbook, tmp_path, half):
    compared, differing = 0, []
    for seed in range(half, SEEDS, 2):
        script = (JoinScript if seed % 8 > 1 else Script)(seed)
        for name, lines in script.files.items():
            (tmp_path / name).write_text("".join(f"{line}\n" for line in lines))
        # The optimiser may leave out an expression that fails, if nothing reads its value.
        expected = rows(pigbook, tmp_path, script, ["-Dpigbook.optimiser=off"])
        if expected is not None:
            compared += 1
            if rows(pigbook, tmp_path, script, LARGE if seed % 6 > 1 else []) != expected:
                differing.append(seed)
    print(f"{compared} scripts compared")
    assert differing == []
    assert compared > SEEDS / 3


def test_an_aggregate_that_nothing_reads_cannot_fail_a_script_that_pig_runs(pigbook):
    script = [
        "a = LOAD 'in' AS (k: int, v);",
        "g = FOREACH (GROUP a BY k) GENERATE group, SUM(a.v);",
        "r = FOREACH g GENERATE group; DUMP r;",
    ]
    sections = [("file in", ["0\t4L", "1\t2", "1\t3"]), ("script", script), ("expect", [])]
    assert judge(runner.Case("unread", Path(), sections), [str(pigbook)]) == ("same", [])


@pytest.mark.parametrize("flags", [[], ["-Dpigbook.optimiser=off"]])
def test_a_group_shows_its_first_key_and_an_average_warns_once(pigbook, tmp_path, flags):
    (tmp_path / "in").write_text("1E+2\t9\tx\n100\t1\t5\n")
    script = """a = LOAD 'in' AS (k: bigdecimal, v: int, w); g = GROUP a BY k;
        r = FOREACH g { d = DISTINCT a.v; GENERATE group, COUNT(d), COUNT_STAR(a); } DUMP r;
        s = FOREACH g { f = FILTER a BY (int)w > 1; GENERATE AVG(f.v), BagToString(a.v); }
        DUMP s;"""
    command = [pigbook, *flags, "-e", script]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.split() == ["(1E+2,2,2)", "(1.0,9_1)"]
    assert "could not be read as int and became null (once)" in done.stderr
