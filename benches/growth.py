"""Times scripts that are large in one way each, at one and ten times their size."""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parents[1]

# Statements that define `result`, and the rows that it should have.
Case = tuple[str, list[tuple[int, ...]]]
# Writes the input for a size into a folder.
Shape = Callable[[Path, int], Case]


def chain(folder: Path, links: int, link: str) -> str:
    """Each link makes the alias `{next}` from `{last}`."""
    (folder / "in").write_text("1\t0\n2\t0\n3\t0\n")
    steps = [link.format(last=f"a{at}", next=f"a{at + 1}") for at in range(links)]
    load = "a0 = LOAD 'in' AS (k:int, v:int);"
    return "\n".join([load, *steps, f"result = ORDER a{links} BY k;"])


def statements(folder: Path, size: int) -> Case:
    link = "f{next} = FILTER {last} BY v >= 0; {next} = FOREACH f{next} GENERATE k, v + 1 AS v;"
    return chain(folder, size // 2, link), [(key, size // 2) for key in (1, 2, 3)]


def columns(folder: Path, size: int) -> Case:
    (folder / "in").write_text(("\t".join(map(str, range(size))) + "\n") * 100)
    fields = ", ".join(f"c{at}:int" for at in range(size))
    sums = ", ".join(f"c{at} + 1 AS d{at}" for at in range(size))
    script = f"a = LOAD 'in' AS ({fields}); b = FOREACH a GENERATE {sums}; result = ORDER b BY d0;"
    return script, [tuple(range(1, size + 1))] * 100


def self_joins(folder: Path, size: int) -> Case:
    link = (
        "c{next} = FOREACH {last} GENERATE k, v; j{next} = JOIN {last} BY k, c{next} BY k; "
        "{next} = FOREACH j{next} GENERATE $0 AS k, ($1 + $3) / 2 + 1 AS v;"
    )
    return chain(folder, size, link), [(key, size) for key in (1, 2, 3)]


def splits_and_unions(folder: Path, size: int) -> Case:
    link = (
        "SPLIT {last} INTO l{next} IF k < 2, r{next} OTHERWISE; u{next} = UNION l{next}, r{next}; "
        "{next} = FOREACH u{next} GENERATE k, v + 1 AS v;"
    )
    return chain(folder, size, link), [(key, size) for key in (1, 2, 3)]


def files(folder: Path, size: int) -> Case:
    (folder / "in").mkdir()
    for at in range(size):
        (folder / "in" / f"part-{at}").write_text("2\n")
    script = "a = LOAD 'in' AS (n:int); result = FOREACH (GROUP a ALL) GENERATE SUM(a.n);"
    return script, [(2 * size,)]


SHAPES: dict[str, tuple[Shape, int]] = {
    "statements": (statements, 2000),
    "columns": (columns, 2000),
    "self-joins": (self_joins, 50),
    "splits and unions": (splits_and_unions, 50),
    "files": (files, 10_000),
}


def dumped(rows: list[tuple[int, ...]]) -> str:
    return "".join(f"({','.join(map(str, row))})\n" for row in rows)


def seconds(engine: Path, shape: Shape, size: int, command: str, runs: int) -> float:
    with tempfile.TemporaryDirectory() as name:
        script, rows = shape(Path(name), size)
        Path(name, "script.pig").write_text(f"{script}\n{command} result;")
        times = []
        for _ in range(runs):
            start = time.perf_counter()
            done = subprocess.run([engine, "script.pig"], cwd=name, capture_output=True, text=True)
            times.append(time.perf_counter() - start)
            if done.returncode or (command == "DUMP" and done.stdout != dumped(rows)):
                sys.exit(f"{command} at size {size} failed:\n{done.stderr[-800:]}")
        return median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", type=Path, default=ROOT / "target/release/pigbook")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", choices=SHAPES, action="append")
    options = parser.parse_args()
    print("| script | DUMP | at ten times the size | ratio | EXPLAIN's ratio | DESCRIBE's ratio |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    for name in options.only or SHAPES:
        shape, size = SHAPES[name]
        sizes = [size, 10 * size]
        times = [
            [seconds(options.engine.resolve(), shape, at, command, options.runs) for at in sizes]
            for command in ["DUMP", "EXPLAIN", "DESCRIBE"]
        ]
        dump = " | ".join(f"{1000 * taken:,.0f} ms" for taken in times[0])
        ratios = " | ".join(f"{large / small:.1f}×" for small, large in times)
        print(f"| {size:,} {name} | {dump} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
