"""Checks `EXPLAIN -analyze` against COUNT_STAR on generated scripts of every kind."""

import os
import re
import subprocess

import pytest
from shapes import JoinScript

from scripts import Script

SEEDS = int(os.environ.get("EXPLAIN_SEEDS", 40))
STEP = r"(?ms)^(?:(\w+) = |SPLIT [^\n]* branch (\w+)).*?\n    - (?:[^\n]* → )?([\d,]+) rows?$"


def check(pigbook, folder, seeds, flags):
    checked = 0
    for seed in seeds:
        script = (JoinScript if seed % 4 == 3 else Script)(seed)
        for name, lines in script.files.items():
            (folder / name).write_text("".join(f"{line}\n" for line in lines))
        *statements, _, dump = script.statements

        def run(ending, *flags, statements=statements):
            command = [pigbook, *flags, "-e", "\n".join([*statements, ending])]
            return subprocess.run(command, cwd=folder, capture_output=True, text=True)

        explained = run(dump.replace("DUMP", "EXPLAIN -analyze -brief"), *flags)
        if explained.returncode != 0:
            assert run(dump, "-Dpigbook.optimiser=off").returncode != 0, (seed, explained.stderr)
            continue
        assert "? rows" not in explained.stdout, seed
        shown = {a or b: rows for a, b, rows in re.findall(STEP, explained.stdout)}
        count = "DUMP (FOREACH (GROUP {0} ALL) GENERATE '{0}', COUNT_STAR($1));"
        counted = run("\n".join(map(count.format, shown)))
        assert counted.returncode == 0, (seed, counted.stderr)
        expected = dict.fromkeys(shown, "0") | dict(re.findall(r"\((\w+),(\d+)\)", counted.stdout))
        assert {alias: rows.replace(",", "") for alias, rows in shown.items()} == expected, seed
        checked += len(shown)
    assert checked > 2 * len(seeds)


@pytest.mark.parametrize("optimiser", ["on", "off"])
def test_analyze_shows_the_count_of_every_alias(pigbook, tmp_path, optimiser):
    check(pigbook, tmp_path, range(SEEDS), [f"-Dpigbook.optimiser={optimiser}"])


def test_analyze_counts_on_a_cluster(pigbook, tmp_path, cluster):
    check(pigbook, tmp_path, range(SEEDS // 4), [*cluster.flags, "-Dpigbook.split.bytes=64"])
