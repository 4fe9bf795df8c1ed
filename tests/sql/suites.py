"""The scripts on which exported SQL is judged, as conformance cases.

A case that expects `pigbook` has no recorded rows, so Pigbook is asked for them. With
`pigbook bytes`, each line must be the same byte for byte.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
sys.path.append(str(ROOT / "tests/differential"))

import reference  # noqa: E402
from edges import Edge, edges  # noqa: E402
from rare_edges import rare_edges  # noqa: E402

from scripts import Script  # noqa: E402

runner = reference.runner
USER_CODE = re.compile(r"(?im)(^|;)\s*register\b|\bstream\b.*\bthrough\b|`|^%%python")
FILE_COMMAND = re.compile(
    r"(?im)(^|;)\s*(fs|sh|ls|cat|cd|cp|mv|rmf?|mkdir|pwd|copy(From|To)Local)\b(?!\s*=)"
)
WORKLOAD_ROWS = 10_000
# With fewer, some of the TPC-H queries select no row.
TPCH_ROWS = 100_000


def conformance() -> list[Any]:
    """Returns the conformance cases that use no user code and no file command."""

    def is_plain(case: Any) -> bool:
        scripts = [it for name, it in case.find("file") if name.endswith(".pig")]
        text = "\n".join(line for lines in [case.find("script")[0][1], *scripts] for line in lines)
        return not (USER_CODE.search(text) or FILE_COMMAND.search(text))

    files = sorted((runner.HERE / "cases").glob("*.cases"))
    return [case for path in files for case in runner.read_cases(path) if is_plain(case)]


def generated(count: int = 1000) -> list[Any]:
    def case(seed: int) -> Any:
        script = Script(seed)
        files = [(f"file {path}", lines) for path, lines in script.files.items()]
        sections = [*files, ("script", script.statements), ("expect pigbook", [])]
        return runner.Case(f"seed-{seed}", Path("generated"), sections)

    return [case(seed) for seed in range(count)]


def workloads() -> list[Any]:
    """Returns the benchmark's workloads, on a small size of its generated inputs."""
    # Other tests have a module of this name, so it is imported only when it is needed.
    sys.path.insert(0, str(ROOT / "benches"))
    import tables

    def case(path: Path) -> Any:
        suite = path.parent.name
        inputs = tables.folder_for(TPCH_ROWS if suite == "tpch" else WORKLOAD_ROWS, {suite})
        script = path.read_text()
        macros = [
            (f"file {it.name}", it.read_text().split("\n")) for it in path.parent.glob("*.macros")
        ]
        stored = [(f"stored out{it}", []) for it in re.findall(r"INTO '\$out([^']*)'", script)]
        arguments = (f"args -p in={inputs} -p out=out", list[str]())
        sections = [
            *macros,
            arguments,
            ("script", script.split("\n")),
            *stored,
            ("expect pigbook", []),
        ]
        return runner.Case(path.stem, path.parent, sections)

    folders = [tables.WORKLOADS / name for name in ("core", "untyped", "wide", "tpch")]
    return [case(path) for folder in folders for path in sorted(folder.glob("*.pig"))]


def awkward(scripts: Callable[[], list[Edge]] = edges) -> list[Any]:
    def case(name: str, rows: list[str], script: str) -> Any:
        statements = ("script", [script, "STORE out INTO 'out';"])
        sections = [("file in", rows), statements, ("stored out", []), ("expect pigbook bytes", [])]
        return runner.Case(name, Path("edges"), sections)

    return [case(*edge) for edge in scripts()]


SUITES: dict[str, Callable[[], list[Any]]] = {
    "conformance": conformance,
    "edges": awkward,
    "generated": generated,
    "rare": lambda: awkward(rare_edges),
    "workloads": workloads,
}
