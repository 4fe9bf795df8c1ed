"""Times `pigbook diff` beside DuckDB's EXCEPT ALL both ways, and checks that the counts agree.

The second file is the generated page views in another order, with one row in a thousand changed.
Pigbook is timed as a whole process, and DuckDB without its start-up.
"""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import duckdb
from tables import TSV, VIEWS, folder_for, text_table

ROOT = Path(__file__).resolve().parents[1]
PAIRS = [("tsv", "tsv"), ("tsv", "parquet"), ("parquet", "parquet")]

# The seconds that a comparison took, and the numbers of rows that only either side has.
Result = tuple[float, tuple[int, ...]]


def source(file: Path) -> str:
    if file.suffix == ".parquet":
        return f"read_parquet('{file}')"
    return text_table(file.parent, file.name, "delim='\t', quote=''", VIEWS)


def make_files(views: Path, folder: Path) -> None:
    (folder / "a.tsv").symlink_to(views)
    changed = "* REPLACE (seconds + (ip % 1000 = 0)::INT AS seconds)"
    duckdb.sql(f"""
        SET enable_progress_bar = false;
        COPY (FROM {source(views)}) TO '{folder}/a.parquet';
        COPY (SELECT {changed} FROM {source(views)} ORDER BY ip) TO '{folder}/b.parquet';
        COPY (FROM '{folder}/b.parquet') TO '{folder}/b.tsv' {TSV};
    """)


def run_duckdb(a: Path, b: Path) -> Result:
    def only(first: Path, second: Path) -> str:
        return f"(SELECT count(*) FROM (FROM {source(first)} EXCEPT ALL FROM {source(second)}))"

    with duckdb.connect() as db:
        db.execute("SET enable_progress_bar = false")
        start = time.perf_counter()
        [counts] = db.execute(f"SELECT {only(a, b)}, {only(b, a)}").fetchall()
        return time.perf_counter() - start, counts


def run_pigbook(engine: Path, a: Path, b: Path) -> Result:
    start = time.perf_counter()
    done = subprocess.run([engine, "diff", "--format", "json", a, b], stdout=subprocess.PIPE)
    seconds, report = time.perf_counter() - start, json.loads(done.stdout)
    return seconds, (report["a"]["only_rows"], report["b"]["only_rows"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", type=Path, default=ROOT / "target/release/pigbook")
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    views = folder_for(options.rows, set()) / "views.tsv"

    def apart() -> ProcessPoolExecutor:
        """DuckDB runs in a process of its own, so that its memory is free when Pigbook runs."""
        return ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)

    print("| formats | Pigbook | DuckDB | time over DuckDB's |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as name, apart() as pool:
        pool.submit(make_files, views, Path(name)).result()
        for first, second in PAIRS:
            a, b = Path(name) / f"a.{first}", Path(name) / f"b.{second}"
            theirs = [pool.submit(run_duckdb, a, b).result() for _ in range(options.runs)]
            ours = [run_pigbook(options.engine, a, b) for _ in range(options.runs)]
            if len({counts for _, counts in ours + theirs}) > 1:
                sys.exit(f"{first} and {second}: Pigbook gives {ours}, and DuckDB {theirs}")
            own, peer = (statistics.median(seconds for seconds, _ in it) for it in [ours, theirs])
            print(f"| {first}, {second} | {own:.2f} s | {peer:.2f} s | {own / peer:.2f}× |")


if __name__ == "__main__":
    main()
