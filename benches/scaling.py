"""Times the core workloads on one and two threads, at two input sizes, and on a tiny input.

With --tpch, it instead times TPC-H at scale factors 10 and 1, with 2 GB of memory.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from statistics import geometric_mean, median

from measure import Answer, Measurement, measure, timed
from tables import WORKLOADS, folder_for

ROOT = Path(__file__).resolve().parents[1]
TINY_ROWS = 76_943
COMPARISONS = {
    "1 thread over 2": [(5_000_000, 1), (5_000_000, 2)],
    "20 million rows over 2 million": [(20_000_000, 2), (2_000_000, 2)],
}


def seconds(engine: Path, script: Path, cases: list[tuple[int, int]], runs: int) -> list[float]:
    """Returns the median time for each (rows, threads) pair.

    The cases run in turns, so that noise affects them equally.
    """

    def once(rows: int, threads: int) -> float:
        flags = [f"-Dpigbook.threads={threads}", "-p", f"in={folder_for(rows, set())}"]
        with timed(lambda out: [engine, *flags, "-p", f"out={out}", script]) as run:
            return run.seconds

    rounds = [[once(*case) for case in cases] for _ in range(runs)]
    return [median(times) for times in zip(*rounds, strict=True)]


def scale_tpch(engine: Path, suite: str, runs: int) -> None:
    """Prints each query's time at scale factor 10, its ratio to that at 1, and its peak memory."""
    flags = ["-Dpigbook.memory=2g", f"-Dpig.import.search.path={WORKLOADS / suite}"]

    small, large = (folder_for(rows, {"tpch"}) for rows in (5_000_000, 50_000_000))

    def ours(script: Path, data: Path) -> Measurement:
        command: list[str | Path] = [engine, *flags, "-p", f"in={data}"]
        return measure(lambda out: [*command, "-p", f"out={out}", script], runs)

    def duckdb_answer(script: Path) -> Answer:
        peer: list[str | Path] = [sys.executable, ROOT / "benches/peers.py", "duckdb-parquet"]
        return measure(lambda out: [*peer, script.with_suffix(".sql"), large, out], 1).answer

    ratios = []
    for script in sorted((WORKLOADS / "tpch").glob("*.pig")):
        result = ours(script, large)
        ratios.append(result.seconds / ours(script, small).seconds)
        if not result.answer.matches(duckdb_answer(script), in_order=False):
            sys.exit(f"{script.stem}: the answer differs from DuckDB's")
        figures = f"{result.seconds:.2f} s, {ratios[-1]:.1f}×, {result.megabytes} MB"
        print(f"  {script.stem}: {figures}", flush=True)
    print(f"{suite}: {geometric_mean(ratios):.1f}× (worst {max(ratios):.1f}×)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", type=Path, default=ROOT / "target/release/pigbook")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--tpch", nargs="+", choices=["tpch", "tpch-parquet"])
    options = parser.parse_args()
    if options.tpch:
        for suite in options.tpch:
            scale_tpch(options.engine, suite, options.runs)
        return
    scripts = sorted((WORKLOADS / "core").glob("*.pig"))
    # The comparisons run separately, so that the large runs cannot disturb the thread timings.
    for title, cases in COMPARISONS.items():
        times = [seconds(options.engine, script, cases, options.runs) for script in scripts]
        ratios = [first / second for first, second in times]
        print(f"{title}: {geometric_mean(ratios):.2f}×")
        for script, ratio in zip(scripts, ratios, strict=True):
            print(f"  {script.stem}: {ratio:.2f}×", flush=True)
    [tiny] = seconds(options.engine, WORKLOADS / "core/salaries.pig", [(TINY_ROWS, 2)], 21)
    print(f"\nsalaries on {TINY_ROWS:,} rows: {1000 * tiny:.0f} ms")


if __name__ == "__main__":
    main()
