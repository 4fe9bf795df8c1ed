import os
import resource
import subprocess

import pytest

# Threads' stacks count towards this, touched or not: about 1 GB with two workers.
MOST_BYTES = 3 << 30
# Far more than any of these takes in a debug build, and far less than a runaway would.
MOST_SECONDS = 300
LONGEST_REFUSAL = 2000


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


class Capped:
    """Runs scripts under caps on memory and time, in a folder that holds the file `in`."""

    def __init__(self, pigbook, folder):
        self.pigbook, self.folder = pigbook, folder
        (folder / "in").write_text("1\t0\n")

    def run(self, script, errors=subprocess.PIPE, piped=None):
        (self.folder / "script.pig").write_text(script)
        return subprocess.run(
            [self.pigbook, "-Dpigbook.threads=2", "script.pig"],
            cwd=self.folder,
            env={**os.environ, "HOME": str(self.folder)},
            preexec_fn=cap,
            timeout=MOST_SECONDS,
            input=piped,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        )

    def prints(self, script):
        done = self.run(script)
        assert done.returncode == 0, done.stderr[:LONGEST_REFUSAL]
        return done.stdout

    def refuses(self, script, cause):
        done = self.run(script)
        assert done.returncode == 1 and cause in done.stderr, done.stderr[:LONGEST_REFUSAL]
        assert len(done.stderr) < LONGEST_REFUSAL and "bug" not in done.stderr


@pytest.fixture
def capped(pigbook, tmp_path):
    return Capped(pigbook, tmp_path)
