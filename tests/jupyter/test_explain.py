"""Checks every count that EXPLAIN shows against counts that were made another way."""

import os
import re
from random import Random

import pytest
from dataflows import Dataflow

SEEDS = int(os.environ.get("EXPLAIN_SEEDS", 16))
SETTINGS = [
    "",
    "SET pigbook.optimiser off;",
    "SET pigbook.cache off;",
    "SET pigbook.batch.rows 2; SET pigbook.split.bytes 16;",
]


def run(kernel, code):
    answer = kernel.run(code)
    assert answer.reply["status"] == "ok", (code, answer.reply)
    return answer


def explain(kernel, arguments):
    """Returns the lines under each alias, without thousands separators, and the whole text."""
    text = run(kernel, f"EXPLAIN -brief {arguments}").shown("text/plain")
    steps = re.findall(r"(?m)^(?:(\w+) = |SPLIT .* the branch (\w+)).*((?:\n    - .*)*)", text)
    plain = [(a or b, re.sub(r"(?<=\d),(?=\d{3})", "", lines)) for a, b, lines in steps]
    return {alias: lines.split("\n    - ")[1:] for alias, lines in plain}, text


def flows(steps):
    return {alias: lines[0] for alias, lines in steps.items()}


def check(flow, steps, is_whole):
    """Checks the counts and findings that are shown, and returns the number of counts."""
    shown = 0
    for alias, lines in steps.items():
        rows = re.fullmatch(r"(?:(.*) → )?(\d+) rows?", lines[0]) if lines else None
        assert rows or not is_whole, alias
        shown += bool(rows)
        assert not rows or int(rows[2]) == flow.counts[alias], alias
        findings = [it for it in lines if re.search(r"dropped as|matched|^key |lost to", it)]
        assert findings == flow.findings[alias] or not (findings or is_whole), alias
    return shown


@pytest.mark.parametrize("first", range(0, SEEDS, 8))
def test_every_count_is_that_of_its_alias(kernel, tmp_path, first):
    shown = 0
    for seed in range(first, first + 8):
        folder, random = tmp_path / str(seed), Random(seed)
        folder.mkdir()
        flow = Dataflow(seed, folder)
        # The cache takes only files that are a few seconds old.
        for path in folder.iterdir():
            os.utime(path, (1e9, 1e9))
        print(f"seed {seed}", *flow.statements, sep="\n")
        defaults = "SET pigbook.optimiser on; SET pigbook.cache on; SET pigbook.batch.rows 8192;"
        run(kernel, f"{defaults} {SETTINGS[seed % len(SETTINGS)]} cd {folder}")
        # Each cell previews its alias, which stops early or fills the cache.
        for statement in filter(None, flow.statements):
            run(kernel, statement)
        for action in [f"DUMP {random.choice(list(flow.counts))}", f"DUMP {flow.last}"]:
            run(kernel, action)
            for alias in [flow.last, random.choice(list(flow.counts))]:
                shown += check(flow, explain(kernel, alias)[0], is_whole=False)
        for arguments in [f"-analyze {flow.last}", flow.last]:
            steps, text = explain(kernel, arguments)
            assert check(flow, steps, is_whole=True) > 1
            assert "EXPLAIN -analyze" not in text
    assert shown > 40


@pytest.fixture
def shop(kernel, tmp_path):
    """Defines 1,000 orders, of which 100 have no customer and 100 a customer who is unknown."""
    orders = (f"{at}\t{at % 10 or ''}\t{at % 4}\n" for at in range(1000))
    (tmp_path / "orders").write_text("".join(orders))
    (tmp_path / "customers").write_text("".join(f"{at}\t{'ab'[at % 2]}\n" for at in range(1, 9)))
    script = """SET pigbook.preview off;
        orders = LOAD 'orders' AS (id:int, customer:int, qty:int);
        customers = LOAD 'customers' AS (id:int, tier:chararray);
        joined = JOIN orders BY customer, customers BY id;
        lines = FOREACH joined GENERATE qty, tier;
        gold = FILTER lines BY tier == 'a' AND qty >= 2;"""
    run(kernel, script)
    return kernel


def test_a_filter_that_moved_beneath_a_join_leaves_the_join_uncounted(shop):
    run(shop, "DUMP gold")
    steps, text = explain(shop, "gold")
    assert list(flows(steps).values())[2:] == ["1000 and 8 → ? rows", "? → ? rows", "? → 200 rows"]
    assert "`EXPLAIN -analyze gold` counts them" in text
    assert "hash join, with a table of the smaller side, `customers`" in steps["joined"]
    steps, _ = explain(shop, "-analyze gold")
    assert steps["joined"][:4] == [
        "1000 and 8 → 800 rows",
        "orders: 800 matched, 100 unmatched, 100 null keys (dropped)",
        "customers: 8 matched",
        "key 1 has the most rows: 100 × 1 = 100 rows",
    ]
    assert steps["gold"][:3] == ["800 → 200 rows", "600 dropped as false", "loses the most rows"]


@pytest.mark.parametrize("ending", ["DUMP flat", "DUMP total", "DUMP both"])
def test_rows_that_a_join_filter_drops_make_no_count_wrong(shop, ending):
    script = """SET pigbook.split.bytes 16; SET pigbook.cache off;
        first = FILTER customers BY id == 1;
        groups = COGROUP orders BY customer, first BY id;
        busy = FILTER groups BY COUNT(orders) > 5;
        flat = FOREACH busy GENERATE FLATTEN(first), COUNT(orders) AS n;
        total = FOREACH (GROUP flat ALL) GENERATE SUM(flat.n);
        sums = FOREACH (GROUP orders BY customer) GENERATE group, SUM(orders.qty);
        both = JOIN sums BY group, first BY id;"""
    counts = {"orders": 1000, "customers": 8, "first": 1, "groups": 10, "busy": 10, "sums": 10}
    run(shop, f"{script} {ending}")
    alias = ending.split()[1]
    assert "keep the keys that" in run(shop, f"EXPLAIN {alias}").shown("text/plain")
    shown = flows(explain(shop, alias)[0])
    assert re.search(r"\b1 row$", shown[alias])
    for name, flow in shown.items():
        assert re.search(rf"(^| )(\?|{counts.get(name, 1)}) rows?$", flow), name
    for name, flow in flows(explain(shop, f"-analyze {alias}")[0]).items():
        assert re.search(rf"(^| ){counts.get(name, 1)} rows?$", flow), name


def test_a_file_that_an_empty_join_never_read_is_not_shown_as_empty(shop):
    run(shop, "none = FILTER lines BY tier == 'z'; DUMP none")
    assert flows(explain(shop, "none")[0])["orders"] in ["? rows", "1000 rows"]
    assert flows(explain(shop, "-analyze none")[0])["orders"] == "1000 rows"


def test_counts_are_dropped_when_a_file_changes(shop, tmp_path):
    run(shop, "DUMP joined")
    assert flows(explain(shop, "joined")[0])["joined"] == "1000 and 8 → 800 rows"
    (tmp_path / "customers").write_text("1\ta\n")
    run(shop, "DUMP customers")
    assert flows(explain(shop, "joined")[0])["joined"] == "? and 1 → ? rows"
    (tmp_path / "customers").write_text("2\ta\n")
    assert "may have changed since" in explain(shop, "joined")[1]


def test_a_preview_that_stopped_early_gives_no_count(kernel, tmp_path):
    (tmp_path / "numbers").write_text("".join(f"{at}\n" for at in range(100_000)))
    run(kernel, "all_rows = LOAD 'numbers' AS (n:int); odd = FILTER all_rows BY n % 2 == 1;")
    run(kernel, "few = LIMIT odd 3;")
    assert flows(explain(kernel, "few")[0]) == {
        "all_rows": "? rows",
        "odd": "? → ? rows",
        "few": "? → 3 rows",
    }
    assert flows(explain(kernel, "-analyze few")[0])["odd"] == "100000 → 50000 rows"


def test_a_load_with_two_readers_is_counted_once_and_timed_with_them(shop):
    run(shop, "a = FILTER orders BY qty == 0; b = FILTER orders BY qty > 0; u = UNION a, b; DUMP u")
    steps, text = explain(shop, "u")
    assert (steps["orders"][0], steps["u"][0]) == ("1000 rows", "250 + 750 → 1000 rows")
    assert "LOAD orders + FILTER a + FILTER b: " in text


def test_analyze_counts_around_commands_samples_and_random_functions(shop):
    run(shop, "%%python AS f\nimport random\ndef coin() -> int:\n    return random.randrange(2)")
    script = """first = STREAM orders THROUGH `head -n 900` AS (id:int);
        some = SAMPLE first 0.5; heads = FILTER some BY f.coin() == 1;"""
    run(shop, script)
    steps = flows(explain(shop, "-analyze heads")[0])
    assert steps["first"] == "1000 → 900 rows"
    for alias in ["some", "heads"]:
        total = re.search(r"of (\d+) rows", run(shop, f"DUMP {alias}").shown("text/plain"))[1]
        assert steps[alias].endswith(f"→ {total} rows")
