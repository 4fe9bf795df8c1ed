"""Checks that generated scripts give the same rows with the optimiser on and off."""

import os
import subprocess

import pytest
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
