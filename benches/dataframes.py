"""Times the Python package beside DuckDB on generated data, and checks the answers.

Each run has a new connection, so that no cache helps it unless that is what is measured.
"""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
from polars.testing import assert_frame_equal
from tables import folder_for, view

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = ROOT / "kernelspec/python"
sys.path.insert(0, str(PACKAGE))

import pigbook  # noqa: E402

LOAD = """views = LOAD $path AS (user:chararray, action:int, seconds:int, query:chararray, ip:long,
    day:chararray, revenue:double, info:chararray);"""
GROUP = """totals = FOREACH (GROUP frame BY {key})
    GENERATE group AS key, COUNT_STAR(frame) AS n, SUM(frame.seconds) AS seconds;"""
GROUP_SQL = (
    'SELECT "{key}" AS key, count(*) AS n, sum(seconds)::BIGINT AS seconds FROM frame GROUP BY 1'
)
START = """
import time; start = time.perf_counter()
import pigbook; pig = pigbook.connect()
print(time.perf_counter() - start)"""
# Reads every byte of a stream, and prints its size and the peak memory of Python and the engine.
STREAM = """
import re, sys, zlib, pigbook
pig, total = pigbook.connect(), 0
pig.run(sys.argv[1], params={"path": sys.argv[2]})
for batch in pig["views"].to_reader():
    total += batch.nbytes
    [zlib.adler32(it) for column in batch for it in column.buffers() if it]
statuses = [open(f"/proc/{it}/status").read() for it in ["self", pig._channel.process.pid]]
print(total, *(re.search(r"VmHWM:\\s*(\\d+)", it)[1] for it in statuses))"""

# Prepares one run, and returns the work that is timed.
Setup = Callable[[], Callable[[], pl.DataFrame]]


def median(setup: Setup, runs: int) -> tuple[float, pl.DataFrame]:
    seconds = []
    for _ in range(runs):
        work, result = setup(), pl.DataFrame()
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), result


def compare(name: str, ours: Setup, theirs: Setup, runs: int, in_order: bool) -> None:
    (our_time, our_rows), (their_time, their_rows) = median(ours, runs), median(theirs, runs)
    assert_frame_equal(our_rows, their_rows, check_row_order=in_order)
    times = f"{our_time * 1000:,.0f} ms | {their_time * 1000:,.0f} ms"
    print(f"| {name} | {times} | {our_time / their_time:.2f} |", flush=True)


def database() -> duckdb.DuckDBPyConnection:
    db = duckdb.connect()
    db.execute("SET enable_progress_bar = false")
    return db


def compare_load(data: Path, runs: int) -> pl.DataFrame:
    def ours() -> Callable[[], pl.DataFrame]:
        pig = pigbook.connect()

        def work() -> pl.DataFrame:
            pig.run(LOAD, params={"path": data / "views.tsv"})
            return pig["views"].to_polars()

        return work

    def theirs() -> Callable[[], pl.DataFrame]:
        db = database()
        return lambda: db.sql(f"FROM {view('views', data)}").pl()

    compare("LOAD to Polars", ours, theirs, runs, in_order=True)
    return theirs()()


def compare_group(frame: Any, key: str, runs: int, times_registering: bool) -> None:
    def ours() -> Callable[[], pl.DataFrame]:
        pig = pigbook.connect()
        if not times_registering:
            pig["frame"] = frame

        def work() -> pl.DataFrame:
            if times_registering:
                pig["frame"] = frame
            pig.run(GROUP.format(key=key))
            return pig["totals"].to_polars()

        return work

    def theirs() -> Callable[[], pl.DataFrame]:
        db = database().register("frame", frame)
        return lambda: db.sql(GROUP_SQL.format(key=key)).pl()

    name = (
        "registering a frame, and its GROUP" if times_registering else "GROUP of a registered frame"
    )
    compare(f"{name} by {key}", ours, theirs, runs, in_order=False)


def compare_second_question(data: Path, key: str, runs: int) -> None:
    """Times a GROUP on columns that an earlier one has cached, beside a DuckDB table in memory."""

    def ours() -> Callable[[], pl.DataFrame]:
        pig = pigbook.connect()
        pig.run(LOAD.replace("views =", "frame ="), params={"path": data / "views.tsv"})
        pig.run(GROUP.format(key=key).replace("SUM", "MAX"))
        pig["totals"].to_polars()

        def work() -> pl.DataFrame:
            pig.run(GROUP.format(key=key))
            return pig["totals"].to_polars()

        return work

    db = database()
    db.sql(f'CREATE TABLE frame AS SELECT "{key}", seconds FROM {view("views", data)}')
    question = GROUP_SQL.format(key=key)
    name = f"a second GROUP by {key}, on cached columns"
    compare(name, ours, lambda: lambda: db.sql(question).pl(), runs, in_order=False)


def python(*words: str) -> list[float]:
    variables = {**os.environ, "PYTHONPATH": str(PACKAGE)}
    printed = subprocess.check_output([sys.executable, "-c", *words], env=variables)
    return list(map(float, printed.split()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", type=Path, default=ROOT / "target/release/pigbook")
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--copies", type=int, default=8, help="of the file that is streamed")
    options = parser.parse_args()
    os.environ["PIGBOOK"] = str(options.engine)
    data = folder_for(options.rows, set())
    print("| operation | Pigbook | DuckDB | ratio |\n| --- | ---: | ---: | ---: |")
    start = statistics.median(python(START)[0] for _ in range(options.runs))
    print(f"| `import pigbook` and `connect()` | {start * 1000:.0f} ms | | |")
    paths = ",".join([str(data / "views.tsv")] * options.copies)
    size, client, engine = python(STREAM, LOAD, paths)
    peaks = f"{client / 1024:.0f} MB in Python, {engine / 1024:.0f} MB in the engine"
    print(f"| peak memory of a stream of {size / 1e9:.1f} GB | {peaks} | | |", flush=True)
    frame = compare_load(data, options.runs)
    for key, times_registering in [("day", False), ("user", False), ("day", True)]:
        compare_group(frame, key, options.runs, times_registering)
    for key in ["day", "user"]:
        compare_second_question(data, key, options.runs)


if __name__ == "__main__":
    main()
