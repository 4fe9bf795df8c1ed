"""Times `pigbook check` on a folder of generated scripts, which resemble an inherited code base.

The scripts have parameters, imported macros, jars, Python functions, nested blocks and a planted
mistake now and then. The peer is Apache Pig's `-c`, which takes one script for each start of its
JVM. With `--pig`, it is timed on a few scripts and scaled up.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path
from random import Random

TARGET_SECONDS = 2
MACROS = """DEFINE top_by(rows, key, n) RETURNS best {
    sorted = ORDER $rows BY $key DESC;
    $best = LIMIT sorted $n;
};
"""
SCHEMA = "(id:long, day:datetime, shop:chararray, kind:chararray, cents:long, tags:map[])"
HEADS = [
    "",
    "IMPORT 'macros.inc';\nREGISTER udfs.jar;\n",
    "REGISTER 'udfs.py' USING jython AS my;\nSET default_parallel 20;\n",
    "%default least 100\n%declare today `date +%F`\n",
]
# Each step reads PREVIOUS, and defines OUT with the same fields. `@` makes its names unique.
STEPS = [
    "OUT = FILTER PREVIOUS BY cents > 100 AND shop MATCHES 'n.*' AND kind IN ('a', 'b', 'c');",
    """OUT = FOREACH PREVIOUS GENERATE id, day, TRIM(LOWER(shop)) AS shop,
    (CASE WHEN cents > 5000 THEN 'large' ELSE kind END) AS kind, cents / 10 AS cents, tags;""",
    """shops@ = LOAD 'shops.tsv' AS (name:chararray, town:chararray, staff:int);
joined@ = JOIN PREVIOUS BY shop LEFT, shops@ BY name USING 'replicated';
OUT = FOREACH joined@ GENERATE id AS id, day AS day, town AS shop, kind AS kind, cents AS cents,
    tags AS tags;""",
    """by_shop@ = GROUP PREVIOUS BY (shop, GetMonth(day));
OUT = FOREACH by_shop@ {
    sorted = ORDER PREVIOUS BY cents DESC;
    best = LIMIT sorted 3;
    GENERATE FLATTEN(best) AS (id, day, shop, kind, cents, tags);
};""",
    """total@ = FOREACH (GROUP PREVIOUS ALL) GENERATE AVG(PREVIOUS.cents) AS mean;
OUT = FILTER PREVIOUS BY cents > total@.mean;""",
    """SPLIT PREVIOUS INTO OUT IF tags#'source' == 'web', others@ OTHERWISE;
STORE others@ INTO 'out/others@';""",
    f"more@ = LOAD 'orders.tsv' AS {SCHEMA};\nOUT = UNION ONSCHEMA PREVIOUS, more@;",
    """counts@ = FOREACH (GROUP PREVIOUS BY kind) GENERATE
    group, COUNT_STAR(PREVIOUS), SUM(PREVIOUS.cents) / 100.0;
STORE counts@ INTO 'out/counts@' USING PigStorage(',');
OUT = FILTER PREVIOUS BY id IS NOT NULL;""",
]
# What each of HEADS is needed for.
ENDINGS = [
    "OUT = PREVIOUS;",
    "OUT = top_by(PREVIOUS, cents, 10);",
    "OUT = FOREACH PREVIOUS GENERATE id, my.label(shop) AS label;",
    "OUT = FILTER PREVIOUS BY cents > $least AND ToString(day, 'yyyy-MM-dd') != '$today';",
]
MISTAKE = "OUT = FILTER PREVIOUS BY no_such_field > 1;"


def script(random: Random, has_mistake: bool) -> str:
    style = random.randrange(len(HEADS))
    steps = random.choices(STEPS, k=random.randint(3, 12)) + [MISTAKE] * has_mistake
    text = f"-- Job {random.random()}\n{HEADS[style]}step0 = LOAD '$input' AS {SCHEMA};\n"
    for at, step in enumerate([*steps, ENDINGS[style]]):
        step = re.sub(r"\bPREVIOUS\b", f"step{at}", step).replace("OUT", f"step{at + 1}")
        text += step.replace("@", str(at)) + "\n"
    return f"{text}rmf out/result\nSTORE step{len(steps) + 1} INTO 'out/result';\n"


def write(folder: Path, count: int) -> int:
    """Writes the scripts and what they need, and returns their total number of lines."""
    (folder / "orders.tsv").write_text("1\t2024-01-01\tnorth\ta\t250\t[source#web]\n" * 1000)
    (folder / "shops.tsv").write_text("north\tLeeds\t4\n")
    (folder / "macros.inc").write_text(MACROS)
    (folder / "udfs.py").write_text("@outputSchema('s:chararray')\ndef label(s):\n    return s\n")
    with zipfile.ZipFile(folder / "udfs.jar", "w") as jar:
        for number in range(200):
            jar.writestr(f"com/example/Function{number}.class", "")
    lines = 0
    for number in range(count):
        path = folder / "jobs" / f"team{number % 20}" / f"job{number}.pig"
        path.parent.mkdir(parents=True, exist_ok=True)
        text = script(Random(number), has_mistake=number % 10 == 9)
        path.write_text(text)
        lines += text.count("\n")
    return lines


def timed(command: list[str | Path], folder: Path) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    return time.perf_counter() - start, done.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", type=Path, default=Path("target/release/pigbook"))
    parser.add_argument("--pig", type=Path, help="Apache Pig, such as tests/reference/pig")
    parser.add_argument("--scripts", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, given = Path(name), ["-p", "input=orders.tsv"]
        lines = write(folder, options.scripts)
        command = [options.engine.resolve(), "check", *given, "--format", "json", "jobs"]
        runs = [timed(command, folder) for _ in range(options.runs)]
        summary, broken = json.loads(runs[0][1])["summary"], options.scripts // 10
        if (summary["broken"], summary["ready"]) != (broken, options.scripts - broken):
            sys.exit(f"expected only the {broken} planted mistakes, but got {summary}")
        ours = statistics.median(seconds for seconds, _ in runs)
        print(f"check of {options.scripts:,} scripts, {lines:,} lines: {ours:.2f} s")
        print(f"target for 1,000 scripts: under {TARGET_SECONDS} s")
        if options.pig:
            pig = [options.pig.resolve(), "-x", "local", *given, "-c"]
            some = sorted(folder.glob("jobs/*/*.pig"))[:5]
            peer = statistics.median(timed([*pig, it], folder)[0] for it in some) * options.scripts
            print(
                f"Apache Pig's -c, scaled from {len(some)}: {peer:,.0f} s, ratio {ours / peer:.5f}"
            )


if __name__ == "__main__":
    main()
