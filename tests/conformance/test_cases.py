"""Apache Pig's recorded answers, however the engine is told to get them."""

import os
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
# These need a JVM, so tests/java runs them.
NEED_JAVA = {"jython"}
FILES = sorted(path for path in (HERE / "cases").glob("*.cases") if path.stem not in NEED_JAVA)
WAYS = {
    "as-it-comes": "",
    "optimiser-off": "-Dpigbook.optimiser=off",
    "one-thread": "-Dpigbook.threads=1",
    "tiny-batches-and-splits": "-Dpigbook.batch.rows=2 -Dpigbook.split.bytes=8 -Dpigbook.threads=3",
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("file", FILES, ids=lambda path: path.stem)
def test_cases(pigbook, file, way, tmp_path):
    done = subprocess.run(
        [HERE / "run", "--engine", f"{pigbook} {WAYS[way]}", file],
        env={**os.environ, "TZ": "UTC", "HOME": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
