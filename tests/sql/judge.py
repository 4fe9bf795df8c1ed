#!/usr/bin/env python3
"""Compares the rows of exported SQL with those of the script. See README.md."""

from __future__ import annotations

import argparse
import difflib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from bisect import bisect
from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass
from math import isclose
from pathlib import Path
from typing import Any

from engines import DuckDb, Engine, SqlError, real_text, spark
from suites import ROOT, SUITES, runner

UTC = ["-Dpig.datetime.default.tz=UTC"]
ENVIRONMENT = {**os.environ, "TZ": "UTC"}
# What makes the translation of a script depend on its working folder.
READS_FOLDER = re.compile(r"(?i)\b(import|exec|run)\b|Parquet|Auto|Avro|Json|Orc|schema|data/\w+/")
DESCRIBED = re.compile(r"[\w:-]+: \{.*\}|Schema for .* unknown\.")
DECIMAL = re.compile(r"(?<![\w.])-?\d+\.\d+(?:E-?\d+)?(?![\w.])")
LARGE_REAL = re.compile(r"(?<![\w.])\d\.\d{7,8}E\d+(?![\w.])")


@dataclass
class Verdict:
    """What became of one case.

    `kind` is one of:
    - same: the SQL gives the script's rows.
    - refused: there is no SQL, for the reason in `detail`.
    - stops: the script gives rows, and the SQL stops with an error.
    - wrong: the SQL gives other rows.
    - runs on: the script fails, and the SQL gives rows.
    - fails too: the script fails, and the SQL is refused or stops.
    - no rows: the script has no DUMP or STORE.
    """

    name: str
    kind: str
    detail: str = ""


def options_of(case: Any) -> list[str]:
    """Returns the parameters and settings on a case's command line."""
    words = iter(word for text, _ in case.find("args") for word in shlex.split(text))
    short = {"-p": "-p", "-param": "-p", "-m": "-m", "-param_file": "-m"}
    options = []
    for word in words:
        if word in short:
            options += [short[word], next(words)]
        elif word.startswith("-D"):
            options.append(word)
    return options


def prepare(case: Any, folder: Path, dialect: str) -> bool:
    """Writes a case's files, and returns whether it must be translated in its own folder."""
    files = [*case.find("file"), ("script.pig", case.find("script")[0][1])]
    whole = "\n".join(line for name, lines in files for line in [name, *lines])
    if "data" in whole + " ".join(options_of(case)):
        shutil.copytree(runner.HERE / "data", folder / "data", copy_function=shutil.copyfile)
    for name, lines in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes("".join(f"{line}\n" for line in lines).encode())
    has_absolute_path = dialect == "spark" and "store" in whole.lower()
    return bool(has_absolute_path or options_of(case) or READS_FOLDER.search(whole))


def translate(pigbook: Path, dialect: str, arguments: list[str], folder: Path) -> list[Any]:
    command = [str(pigbook), "sql", "--dialect", dialect, "--format", "json", *arguments]
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    assert done.stdout, f"{arguments[-1]} in {folder}: {done.stderr}"
    return list(json.loads(done.stdout)["scripts"])


def comparable(line: str) -> str:
    """Ignores the order within bags and maps, and digits that do not change a number."""
    shorter = LARGE_REAL.sub(lambda it: real_text(float(it[0]), is_float=True), line)
    return str(runner.canonical(shorter))


def snapped(lines: list[str], wanted: list[str]) -> list[str]:
    """Gives a decimal the wanted text if they differ only as the order of a sum can make them."""
    texts = {float(it): it for line in wanted for it in DECIMAL.findall(line)}
    numbers = sorted(texts)

    def nearest(found: re.Match[str]) -> str:
        number = float(found[0])
        at = bisect(numbers, number)
        close = [
            it for it in numbers[max(at - 1, 0) : at + 1] if isclose(it, number, rel_tol=1e-12)
        ]
        return texts[close[0]] if close and number not in texts else found[0]

    return [DECIMAL.sub(nearest, line) for line in lines]


def split_lines(text: str) -> list[str]:
    return text.replace("\r", "\\r").split("\n")[:-1]


def outputs(engine: Engine, report: Any, case: Any, folder: Path) -> list[tuple[list[str], bool]]:
    """Runs the SQL, and returns each output's lines and whether they must be in order."""
    statements = report["statements"]
    dumps = zip(
        engine.run(statements, folder),
        [it["sorted"] for it in statements if it["kind"] == "dump"],
        strict=True,
    )
    found = [(split_lines("".join(f"{row}\n" for row in rows)), order) for rows, order in dumps]
    for name, _ in case.find("stored"):
        stored = b"".join(part.read_bytes() for part in sorted((folder / name).glob("part-*")))
        order = any(it.get("path") == name and it["sorted"] for it in statements)
        found.append(([f"[{name}]", *split_lines(stored.decode(errors="backslashreplace"))], order))
    return found


def difference(wanted: list[str], found: list[tuple[list[str], bool]], mode: str) -> str:
    form = str if mode == "pigbook bytes" else comparable
    if form is comparable:
        found = [(snapped(lines, wanted), is_sorted) for lines, is_sorted in found]
    wanted = [form(line) for line in wanted if not DESCRIBED.fullmatch(line)]
    wanted += [""] * (sum(len(lines) for lines, _ in found) - len(wanted))
    if mode != "exact":
        found = [([line for lines, _ in found for line in lines], False)]
    ours, theirs = [], []
    for lines, is_sorted in found:
        arrange = list if is_sorted else sorted
        ours += arrange(map(form, lines))
        theirs += arrange(wanted[len(theirs) : len(ours)])
    theirs += wanted[len(theirs) :]
    return "\n".join(list(difflib.unified_diff(theirs, ours, n=0, lineterm=""))[2:14])


def verdict(case: Any, report: Any, folder: Path, pigbook: Path, engine: Engine) -> tuple[str, str]:
    mode, wanted = case.find("expect")[0]
    fails = mode == "error"
    if mode.startswith("pigbook"):
        status, wanted, errors = runner.execute(case, [str(pigbook), *UTC, "-x", "local"], 120)
        fails = status != 0
        if fails and mode == "pigbook bytes":
            return "wrong", f"the script itself fails: {errors}"
    if report["status"] != "translated":
        return "fails too" if fails else "refused", report["errors"][0]["message"]
    if not report["statements"]:
        return "fails too" if fails else "no rows", ""
    try:
        found = outputs(engine, report, case, folder)
    except SqlError as error:
        return "fails too" if fails else "stops", str(error)[:400]
    if fails:
        return "runs on", ""
    detail = difference(wanted, found, mode)
    return "wrong" if detail else "same", detail


def judge(cases: list[Any], pigbook: Path, engine: Engine, home: Path) -> list[Verdict]:
    folders = [home / str(number) for number in range(len(cases))]
    reports, together = {}, []
    for case, folder in zip(cases, folders, strict=True):
        if prepare(case, folder, engine.dialect):
            arguments = [*options_of(case), "script.pig"]
            reports[folder] = translate(pigbook, engine.dialect, arguments, folder)[0]
        else:
            together.append(folder)
    if together:
        scripts = [str(folder / "script.pig") for folder in together]
        reports |= zip(together, translate(pigbook, engine.dialect, scripts, home), strict=True)
    return [
        Verdict(f"{case.source.stem}/{case.name}", *verdict(case, reports[it], it, pigbook, engine))
        for case, it in zip(cases, folders, strict=True)
    ]


def share(verdicts: list[Verdict]) -> float:
    """Returns the share of the scripts that give rows for which the SQL gives the same."""
    counts = Counter(it.kind for it in verdicts)
    return counts["same"] / sum(counts[it] for it in ("same", "refused", "stops", "wrong"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+", choices=SUITES)
    parser.add_argument("--dialect", choices=("duckdb", "spark"), default="duckdb")
    parser.add_argument("--engine", type=Path, default=ROOT / "target/debug/pigbook")
    parser.add_argument("-k", default="", help="only cases whose name matches this pattern")
    parser.add_argument("--refusals", action="store_true", help="name each refused case")
    options = parser.parse_args()
    faults = 0
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        with spark(home) if options.dialect == "spark" else nullcontext(DuckDb()) as engine:
            for suite in options.suites:
                cases = SUITES[suite]()
                cases = [it for it in cases if re.search(options.k, f"{it.source.stem}/{it.name}")]
                verdicts = judge(cases, options.engine.resolve(), engine, home / suite)
                for it in verdicts:
                    faults += it.kind == "wrong"
                    if it.kind in ("wrong", "stops", "runs on") or (
                        options.refusals and it.kind == "refused"
                    ):
                        print(f"{it.kind.upper()} {it.name}: {it.detail}", flush=True)
                reasons = Counter(it.detail for it in verdicts if it.kind == "refused")
                print(*(f"{count:4} {reason}" for reason, count in reasons.most_common()), sep="\n")
                counts = Counter(it.kind for it in verdicts).most_common()
                summary = ", ".join(f"{count} {kind}" for kind, count in counts)
                print(f"{suite}: {summary}; {share(verdicts):.1%} the same", flush=True)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
