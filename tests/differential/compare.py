#!/usr/bin/env python3
"""Run generated scripts on Apache Pig and on Pigbook, and show where they differ. See README.md."""

from __future__ import annotations

import argparse
import difflib
import hashlib
import json
import re
import shlex
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from reference import PIG, ROOT, runner
from shapes import JoinScript

from scripts import Script

ANSWERS = ROOT / "target/reference/answers"
# Matches the unstable part of a name that Pig generates: a serial number, or the position of an
# inline operator.
SERIAL = re.compile(r"(org\.apache\.pig\.[\w.:]*?)_\d+\b|\b\d+-\d+(?=: |::)")

EXPLAINED = re.findall(r"(?:joins-)?seed-\d+", (Path(__file__).parent / "explained.md").read_text())

Answer = tuple[int, list[str], str]


def as_case(seed: int, joins: bool = False) -> Any:
    script = JoinScript(seed) if joins else Script(seed)
    files = [(f"file {path}", lines) for path, lines in script.files.items()]
    sections = [*files, ("script", script.statements), ("expect unordered", [])]
    return runner.Case(f"{'joins-' * joins}seed-{seed}", Path(), sections)


def ask_pig(case: Any, flags: list[str]) -> Answer:
    """Runs a case on Apache Pig. The answer is cached on disk, because Pig is slow."""
    kept = ANSWERS / hashlib.sha256(repr((case.sections, flags)).encode()).hexdigest()
    if not kept.exists():
        status, lines, log = runner.execute(case, PIG + flags, 300)
        errors = "\n".join(line for line in log.splitlines() if re.search("ERROR|Exception", line))
        ANSWERS.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps([status, lines, errors[:2000]]))
    status, lines, errors = json.loads(kept.read_text())
    return status, lines, errors


def comparable(answer: Answer) -> list[str]:
    status, lines, errors = answer
    schemas = [SERIAL.sub(r"\1", line) for line in lines if not line.startswith("(")]
    rows = sorted(runner.canonical(line) for line in lines if line.startswith("("))
    return schemas + rows + ([f"failed: {errors}"] if status else [])


def judge(case: Any, engine: list[str]) -> tuple[str, list[str]]:
    pig = ask_pig(case, [])
    if pig[0] != 0:
        return "refused by Pig", []
    ours = comparable(runner.execute(case, engine, 60))
    if ours == comparable(pig):
        return "same", []
    if ours == comparable(ask_pig(case, ["-t", "All", "-N", "-Dpig.exec.nocombiner=true"])):
        return "same as Pig with its optimisers off", []
    if case.name in EXPLAINED:
        return "different on purpose", []
    return "different", list(
        difflib.unified_diff(comparable(pig), ours, "Pig", "Pigbook", n=0, lineterm="")
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", default=str(ROOT / "target/debug/pigbook"))
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100, help="scripts that Pig must accept")
    parser.add_argument(
        "--cases", type=Path, help="write the scripts that differ to this case file"
    )
    parser.add_argument("--joins", action="store_true", help="use the generator in shapes.py")
    options = parser.parse_args()
    engine = [*shlex.split(options.engine), "-x", "local"]
    verdicts: Counter[str] = Counter()
    differing = []
    while verdicts.total() - verdicts["refused by Pig"] < options.count:
        case = as_case(options.seed + verdicts.total(), options.joins)
        verdict, difference = judge(case, engine)
        verdicts[verdict] += 1
        if difference:
            differing.append(case)
            print(f"=== {case.name}", *difference[2:14], sep="\n", flush=True)
    if options.cases:
        runner.write_cases(options.cases, differing)
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common()))
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
