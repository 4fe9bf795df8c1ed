"""Times workloads in local mode, on one executor and on two, each executor with one thread."""

from __future__ import annotations

import argparse
import subprocess
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from measure import fingerprint, timed
from tables import WORKLOADS, folder_for

ROOT = Path(__file__).resolve().parents[1]


def serve(stack: ExitStack, command: list[str | Path], ready: str) -> str:
    """Starts a server that is stopped when `stack` closes.

    Returns the last word of the first log line that contains `ready`.
    """
    server = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
    stack.callback(server.terminate)
    return next(line for line in server.stderr or [] if ready in line).split()[-1]


def cluster(stack: ExitStack, engine: Path, executors: int) -> list[str]:
    """Starts a new cluster, and returns the flags that run a script on it."""
    address = serve(stack, [engine, "scheduler", "--listen", "127.0.0.1:0"], "listening")
    for _ in range(executors):
        serve(stack, [engine, "executor", "--scheduler", address, "-Dpigbook.threads=1"], "joined")
    # The join's small input is then one partition, however many executors there are.
    return ["-x", "cluster", f"-Dpigbook.scheduler={address}", "-Dpigbook.split.bytes=64m"]


def seconds(command: list[str | Path], configurations: list[list[str]], runs: int) -> list[float]:
    """Returns the median time for each list of flags.

    The configurations run in turns, after an untimed round that checks that their answers agree.
    """
    answers: set[str] = set()
    rounds: list[list[float]] = []

    def once(flags: list[str]) -> float:
        with timed(lambda out: [*command, *flags, "-p", f"out={out}"]) as run:
            if not rounds:
                answers.add(fingerprint(run.out).rows)
            return run.seconds

    for _ in range(runs + 1):
        rounds.append([once(flags) for flags in configurations])
    if len(answers) > 1:
        raise SystemExit(f"the answers of {command} differ")
    return [median(times) for times in zip(*rounds[1:], strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=["join", "wide-group", "sort"])
    parser.add_argument("--engine", type=Path, default=ROOT / "target/release/pigbook")
    # A cluster makes a partition for each 256 MB, so at this size one executor gets two as well.
    parser.add_argument("--rows", type=int, default=6_000_000)
    parser.add_argument("--runs", type=int, default=7)
    options = parser.parse_args()
    data = f"in={folder_for(options.rows, set())}"
    print("| workload | local mode | two executors over local mode | two executors over one |")
    with ExitStack() as stack:
        configurations = [
            ["-x", "local"],
            *(cluster(stack, options.engine, count) for count in [1, 2]),
        ]
        for name in options.workloads:
            command = [options.engine, "-p", data, "-f", WORKLOADS / "core" / f"{name}.pig"]
            local, one, two = seconds(command, configurations, options.runs)
            print(f"| {name} | {local:.2f} s | {two / local:.2f}× | {two / one:.2f}× |", flush=True)


if __name__ == "__main__":
    main()
