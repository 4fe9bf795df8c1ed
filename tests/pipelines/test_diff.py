"""`pigbook diff`, judged by DuckDB's EXCEPT ALL and by Python's Counter, on generated rows."""

import datetime
import decimal
import json
import random
import subprocess
from collections import Counter

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from manual import examples

WORDS = ["007", "7", "7.0", " a", "a ", "A", "a", "x,y", 'say "so"', "#1", "NA", "é", "1e3", None]
FLOATS = [0.1, 0.30000000000000004, 1e7, 1.5e-9, 2e23, 4.0, -1e300, float("inf"), None]
LONGS = [0, 7, -7, 2**53, 2**53 + 1, None]
TIMES = [datetime.datetime(2024, 3, day, hour) for day in [1, 2] for hour in [0, 13]] + [None]
SCHEMA = "word:chararray, n:long, x:double, t:datetime, yes:boolean"


@pytest.fixture
def diff(pigbook, tmp_path, monkeypatch):
    """Returns a function that gives the JSON report, after checking its exit status."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TZ", "UTC")

    def run(*arguments):
        done = subprocess.run(
            [pigbook, "diff", "--format", "json", *arguments], capture_output=True, text=True
        )
        if done.returncode == 2:
            assert not done.stdout
            return done.stderr
        report = json.loads(done.stdout or pytest.fail(done.stderr))
        assert done.returncode == (0 if report["same"] else 1)
        return report

    return run


def counts(report):
    return report["a"]["only_rows"], report["b"]["only_rows"], report["matched_rows"]


def pig(pigbook, script):
    done = subprocess.run([pigbook, "-e", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def write(pigbook, table, name, form):
    """Writes a table with DuckDB or with a STORE, and returns its path."""
    if form in ["csv", "parquet", "jsonl", "csv.gz"]:
        options = "(FORMAT json)" if form == "jsonl" else ""
        duckdb.connect().register("t", table).execute(f"COPY t TO '{name}.{form}' {options}")
        return f"{name}.{form}"
    pq.write_table(table, f"{name}-source.parquet")
    rows = f"LOAD '{name}-source.parquet' USING AutoStorage()"
    pig(pigbook, f"STORE ({rows}) INTO '{name}' USING {form};")
    return name


FORMS = [
    ("parquet", "parquet"),
    ("PigStorage()", "parquet"),
    ("PigStorage()", "csv"),
    ("PigStorage('|', '-schema')", "csv.gz"),
    ("csv", "parquet"),
    ("csv", "csv"),
    ("jsonl", "parquet"),
    ("OrcStorage()", "csv"),
    ("BinStorage()", "parquet"),
]


@pytest.mark.parametrize("forms", FORMS, ids=" and ".join)
def test_the_counts_are_those_of_except_all(pigbook, diff, forms):
    draw = random.Random(" ".join(forms))
    floats = [it for it in FLOATS if it != float("inf") or "jsonl" not in forms]
    columns = {"word": WORDS, "n": LONGS, "x": floats, "t": TIMES, "yes": [True, False, None]}
    a, b = (
        pa.table({name: draw.choices(values, k=rows) for name, values in columns.items()})
        for rows in [4000, 3900]
    )
    judge = duckdb.connect().register("a", a).register("b", b)
    [(only_a,), (only_b,)] = (
        judge.execute(f"SELECT count(*) FROM (FROM {x} EXCEPT ALL FROM {y})").fetchone()
        for x, y in ["ab", "ba"]
    )
    first, second = write(pigbook, a, "a", forms[0]), write(pigbook, b, "b", forms[1])
    types = ["--as", SCHEMA] if forms == ("PigStorage()", "csv") else []
    assert counts(diff(first, second, *types)) == (only_a, only_b, 4000 - only_a)
    shuffled = a.take(draw.sample(range(4000), 4000))
    assert counts(diff(first, write(pigbook, shuffled, "c", forms[1]), *types)) == (0, 0, 4000)


def test_a_key_and_a_tolerance_beyond_memory(diff, tmp_path, monkeypatch):
    draw = random.Random(1)
    a = {f"key{n}": [draw.choice("xyz") * 1500, draw.randrange(10**6) + 0.5] for n in range(2500)}
    b = {key: [word, x + 0.0001] for key, (word, x) in a.items()}
    gone, reworded, moved = (draw.sample(sorted(a), size) for size in [70, 300, 500])
    for key in reworded:
        b[key][0] = "other"
    for key in moved:
        b[key][1] += 0.01
    b = {key: row for key, row in b.items() if key not in gone} | {"new": ["w", 1.5]}
    for name, rows in [("a", a), ("b", b)]:
        lines = [f"{key}\t{word}\t{x}\n" for key, (word, x) in rows.items()]
        (tmp_path / name).write_text("".join(draw.sample(lines, len(lines))))
    changed = len({*reworded, *moved} - {*gone})
    small = ["-Dpigbook.memory=16m", "a", "b"]
    report = diff(*small, "--key", "$0", "--tolerance", "0.001")
    assert (*counts(report), report["changed_rows"]) == (70, 1, 2430 - changed, changed)
    assert report["changes_by_field"] == [0, len({*reworded} - {*gone}), len({*moved} - {*gone})]
    unkeyed = counts(diff(*small, "--tolerance", "0.001"))
    assert unkeyed == (70 + changed, 1 + changed, 2430 - changed)
    assert counts(diff(*small)) == (2500, 2431, 0)
    monkeypatch.setenv("TMPDIR", str(tmp_path / "a"))
    assert "TMPDIR" in diff(*small), "the rows must not fit in memory"


def test_numbers_are_equal_where_pythons_decimals_are(diff, tmp_path):
    draw = random.Random(2)

    def number():
        whole = draw.choice(["0", "1", "10", "12", "120", "1" + "0" * 41])
        fraction = draw.choice(["", ".0", ".2", ".20", ".012", ".00000012"])
        return whole + fraction + draw.choice(["", "", "e1", "E-1", "e+2", "e-7", "E39", "e-41"])

    a, b = ([number() for _ in range(400)] for _ in "ab")
    for name, numbers in [("a", a), ("b", b)]:
        (tmp_path / name).write_text("\n".join(numbers))
    a, b = (Counter(map(decimal.Decimal, it)) for it in [a, b])
    report = diff("a", "b", "--as", "x:bigdecimal", "--examples", "400")
    found = {decimal.Decimal(it["values"][0]): it["count"] for it in report["a"]["only_examples"]}
    assert (found, report["matched_rows"]) == (a - b, (a & b).total())


def largest_pairing(a, b, is_close):
    partners = {}

    def place(left, seen):
        for right in range(len(b)):
            if right not in seen and is_close(a[left], b[right]):
                seen.add(right)
                if right not in partners or place(partners[right], seen):
                    partners[right] = left
                    return True
        return False

    return sum(place(left, set()) for left in range(len(a)))


@pytest.mark.parametrize("width", [1, 2])
def test_a_tolerance_pairs_each_row_at_most_once(diff, tmp_path, width):
    draw = random.Random(width)
    a, b = (
        Counter(
            (draw.randrange(8), *(draw.randrange(60) / 8 + 0.0625 for _ in range(width)))
            for _ in range(200)
        )
        for _ in "ab"
    )
    for name, rows in [("a", a), ("b", b)]:
        lines = ["\t".join(map(str, row)) + "\n" for row in rows.elements()]
        (tmp_path / name).write_text("".join(lines))

    def is_close(x, y):
        return x[0] == y[0] and all(abs(p - q) <= 0.25 for p, q in zip(x, y, strict=True))

    equal = (a & b).total()
    best = equal + largest_pairing([*(a - b).elements()], [*(b - a).elements()], is_close)
    matched = diff("a", "b", "--tolerance", "0.25")["matched_rows"]
    assert matched == best if width == 1 else equal < matched <= best


# The names and texts of two files, the options, and whether they are the same.
TEXTS = [
    ("a", "007\n", "b", "7\n", [], False),
    ("a.csv", "n\n007\n", "b.csv", "n\n7\n", ["--as", "n:int", "--tolerance", "1"], False),
    ("a", "1.10\n", "b", "1.1\n", [], False),
    ("a", "1.10\n1.0E7\n", "b", "1.1\n10000000\n", ["--tolerance", "0"], True),
    ("a", "1.01\n", "b", "1.0\n", ["--tolerance", "0.01"], True),
    ("a", "1.011\n", "b", "1.0\n", ["--tolerance", "0.01"], False),
    ("a", "1000.5\n", "b", "1000.6\n", ["--relative", "1e-3"], True),
    ("a", "10\t0.5\n", "b", "11\t0.5\n", ["--tolerance", "2"], False),
    ("a", "0.5\n9007199254740993\n", "b", "0.5\n9007199254740992\n", ["--tolerance", "0"], False),
    ("a", "0.0\n", "b", "-0.0\n", ["--as", "x:double"], False),
    ("a", "0.0\nNaN\n", "b", "-0.0\nnan\n", ["--tolerance", "0"], True),
    ("a", "NaN\n0.5\n", "b", "\n0.5\n", ["--tolerance", "1e300"], False),
    ("a", "1.0\n1.0\n", "b", "1.05\n9.0\n", ["--tolerance", "0.1"], False),
    ("a", "x\nx\n", "b", "x\n", [], False),
    ("a", "x\t\n", "b", "x\n", [], False),
    ("a", "x\n\n", "b", "x\n", [], False),
    ("a", "x\ty\r\n", "b", "\ufeffx\ty", [], True),
    ("a", "", "b", "", [], True),
    ("a", "", "b.csv", "x,y\n", [], False),
    ("a", "", "b.csv", "x,y\n", ["--header", "b"], True),
    ("a.csv", "", "b.csv", "ann,york\n", [], False),
    ("a.csv", "ann,york\nbob,hull\n", "b.csv", "ANN,YORK\nbob,hull\n", [], False),
    ("a.csv", "ann,york\nbob,1\n", "b.csv", "ann-,york\nbob,1\n", [], False),
    ("a.csv", "ann lee,york\n", "b.csv", "Ann-Lee,york\n", ["--header", "both"], False),
    ("a.csv", "ann,york\nbob,hull\n", "b.csv", "york,ann\nhull,bob\n", [], False),
    ("a.csv", "x,n\na,1\n", "b.csv", "n,x\n1,a\n", ["--header", "both"], True),
    ("a.csv", "x,n\na,1\n", "b.csv", "n,x\n1,a\n", ["--key", "x"], True),
    ("a.csv", "ann,york\nbob,1\n", "b", "bob\t1\n", [], False),
    ("a.csv", "ann,york\nbob,1\n", "b.jsonl", '{"x":"bob","n":1}', [], False),
    ("a.csv", "x,2023\nbob,1\n", "b.jsonl", '{"2023":1,"x":"bob"}', [], True),
    ("a.tsv", 'x\tn\n"a"\t1\n', "b.tsv", "x\tn\na\t1\n", [], False),
    ("a.csv", 'x,n\r\n"a\r\nb",1\r\n', "b.csv", 'x,n\n"a\nb",1\n', [], False),
    ("a.csv", 'x,n\r\n"a\r\nb",1\r\n', "b.jsonl", '{"x":"a\\r\\nb","n":1}', [], True),
    ("a.csv", 'x,n\r\n"a\nb",1\r\n', "b.csv", 'x,n\n"a\nb",1\n', [], True),
    ("a", "a,b\n", "b", "a\tb\n", [], False),
    ("a.csv", "a;b\n", "b.csv", "a,b\n", [], False),
    ("a", "a,1\n", "b.jsonl", '{"x":"a","n":1}', [], True),
    ("a", "", "b", "x\n", [], False),
    ("a", "{(1),(2)}\t[a#1,b#2]\n", "b", "{(2),(1)}\t[b#2,a#1]\n", [], True),
    ("a", "{(1),(1),(2)}\n", "b", "{(1),(2),(2)}\n", [], False),
    ("a", "(1,2)\n", "b", "(2,1)\n", [], False),
    ("a", "{(a,1.0),(b,2.0)}\n", "b", "{(b,2.01),(a,0.99)}\n", ["--tolerance", "0.1"], True),
    ("a", "(" * 9999 + ")" * 9999, "b", "(" * 9999 + "x" + ")" * 9999, [], False),
    ("a.csv", "x,n\na,1\n", "b.csv", "n;x\r\n1;a\r\n\r\n", ["--header", "both"], True),
    ("a.csv", "x,n\na,1\n", "b.csv", "x,n\na ,1\n", [], False),
    ("a.csv", "x,n\na,$1\n", "b.csv", "x,n\na,1\n", [], False),
    ("a.csv", "x,n\na,1\n# note\n", "b.csv", "x,n\na,1\n", [], False),
    ("a.csv", 'x,n\n"",1\n', "b.csv", "x,n\n,1\n", [], False),
    ("a.csv", 'x,n\n"",1\n', "b", "\t1\n", ["--header", "a"], True),
    ("a.csv", 'x,n\n"a ""b""\nc",1\n', "b.csv", 'x,n\n"a \\"b\\"\nc",1\n', [], True),
    ("a.csv", "x,n\na,1\n", "b.csv", "x,n,z\na,1,\n", [], False),
    ("a.csv", "x,n\na,1\n", "b.csv", "x,n\na,1,\n", [], False),
    ("a.csv", "x,n\na,1\n", "b.csv", "x,m\na,1\n", [], False),
    ("a.csv", "x,n\na,1\n", "b.csv", "x,m\na,1\n", ["--header", "both"], False),
    ("a.csv", "x,n\na,1\n", "b.csv", "x,m\na,1\n", ["--header", "both", "--ignore-names"], True),
    ("a.csv", "oak,tall\nelm,3\n", "b.csv", "elm,3\n", [], False),
    ("a.csv", "oak,tall\nelm,low\n", "b.csv", "elm,low\noak,tall\n", [], True),
    ("a.csv", "oak,tall\nash,low\n", "b.csv", "elm,tall\nash,low\n", [], False),
    ("a", "a,1\n", "b.csv", "x,n\na,1\n", ["--header", "b"], True),
    ("a", "a:1\n", "b", "a\t1\n", ["--using-a", "PigStorage(':')"], True),
    ("a", '"a,b",1\nc,2\n', "b.csv", 'c,2\n"a,b",1\n', [], True),
    ("a", "[x#1,y#2]\n", "b.jsonl", '{"o":{"y":2,"x":1}}', ["--as", "o:map[int]"], True),
    ("a.jsonl", '{"x":1}', "b.jsonl", '{"y":1}', [], False),
    ("a.jsonl", '{"o":{"x":1}}', "b.jsonl", '{"o":{"X":1}}', [], False),
    ("a.jsonl", '{"o":[{"x":1}]}', "b.jsonl", '{"o":[{"y":1}]}', [], False),
    ("a.jsonl", '{"o":{"x":1}}', "b.jsonl", '{"o":"(1)"}', [], False),
    ("a.jsonl", '{"n":"7"}', "b.jsonl", '{"n":7}', [], False),
    ("a.jsonl", '{"d":"2024-01-02"}', "b.jsonl", '{"d":"2 Jan 2024"}', [], False),
    ("a.jsonl", '{"o":{"x":1,"y":2}}', "b.jsonl", '{"o":{"y":2,"x":1}}', [], True),
    ("a.jsonl", '{"o":{"d":"2024-01-02"}}', "b.jsonl", '{"o":{"d":"2 Jan 2024"}}', [], False),
]


def test_what_counts_as_the_same_text(diff, tmp_path):
    wrong = []
    for a, a_text, b, b_text, options, is_same in TEXTS:
        (tmp_path / a).write_bytes(a_text.encode())
        (tmp_path / b).write_bytes(b_text.encode())
        report = diff(a, b, *options)
        if isinstance(report, str) or report["same"] != is_same:
            wrong.append((a_text[:50], b_text[:50], options, report))
    assert not wrong


def test_what_counts_as_the_same_typed_value(diff):
    maps = pa.map_(pa.string(), pa.int64())
    for a, b, is_same in [
        (pa.array([7], pa.int32()), [7.0], True),
        ([decimal.Decimal("0.10")], [0.1], True),
        (pa.array([0.1], pa.float32()), [0.1], True),
        ([2**53 + 1], [2.0**53], False),
        (["7"], [7], False),
        ([""], pa.array([None], pa.string()), False),
        ([float("nan")], [float("nan")], True),
        ([0.0], [-0.0], False),
        ([[1, 2]], [[2.0, 1.0]], True),
        ([[1, 2]], [[1, 2, 2]], False),
        (pa.array([[]], pa.list_(pa.int64())), pa.array([None], pa.list_(pa.int64())), False),
        (pa.array([[("x", 1), ("y", 2)]], maps), [{"y": 2, "x": 1}], True),
        ([{"x": "a,b", "y": "c"}], [{"x": "a", "y": "b,c"}], False),
    ]:
        pq.write_table(pa.table({"v": a}), "a.parquet")
        pq.write_table(pa.table({"v": b}), "b.parquet")
        assert diff("a.parquet", "b.parquet")["same"] == is_same, (a, b)


def test_a_changed_name_is_a_difference(diff):
    pq.write_table(pa.table({"n": [1], "o": [{"x": 1}]}), "a.parquet")
    pq.write_table(pa.table({"o": [{"y": 1}], "m": [1]}), "b.parquet")
    assert not diff("a.parquet", "b.parquet")["same"]
    report = diff("a.parquet", "b.parquet", "--ignore-names")
    assert report["same"] and report["notes"] == [
        "`n` in a.parquet is compared with `m` in b.parquet",
        "`o.x` in a.parquet is compared with `o.y` in b.parquet",
    ]


def test_the_names_that_a_writer_gives_to_the_parts_of_a_list_do_not_count(pigbook, diff):
    table = pa.table({"l": [[1, 2]], "s": [[{"x": 1}]]})
    first = write(pigbook, table, "a", "parquet")
    pq.write_table(table, "b.parquet", use_compliant_nested_type=False)
    for other in [
        "b.parquet",
        *(write(pigbook, table, "c", it) for it in ["jsonl", "OrcStorage()"]),
    ]:
        assert diff(first, other)["same"], other


def test_a_row_that_starts_each_file_of_a_folder_is_not_lost(diff, tmp_path):
    (tmp_path / "a").mkdir()
    for name in ["a/1.csv", "a/2.csv", "b.csv"]:
        (tmp_path / name).write_text("ann,york\n")
    assert counts(diff("a", "b.csv")) == (1, 0, 1)


def test_a_header_that_autostorage_chooses_must_be_borne_out(diff, tmp_path):
    for name, text in [("a", "ann,york\nbob,1\n"), ("b", "york,ann\n1,bob\n"), ("c", "bob,1\n")]:
        (tmp_path / f"{name}.csv").write_text(text, encoding="utf-16")
    (tmp_path / "part").write_text("bob\t1\n")
    (tmp_path / "d.jsonl").write_text('{"york":1,"ann":"bob"}')
    (tmp_path / "e.jsonl").write_text('{"x":"bob","n":1}')
    for words, is_same in [
        ("a.csv b.csv", False),
        ("a.csv part", False),
        ("a.csv part --header a", True),
        ("a.csv d.jsonl", True),
        ("c.csv e.jsonl", True),
    ]:
        assert diff(*words.split())["same"] == is_same, words


def test_folders_keep_the_values_in_their_names(diff):
    for name, year in [("a", 2023), ("b", 2024)]:
        rows = f"SELECT 'x' AS word, 1 AS n, {year} AS year"
        duckdb.execute(f"COPY ({rows}) TO '{name}' (FORMAT csv, PARTITION_BY year)")
    assert counts(diff("a", "b")) == (1, 1, 0)


def test_rows_of_a_repeated_key_are_not_paired_by_guessing(diff, tmp_path):
    (tmp_path / "a.csv").write_text("k,v\n1,a\n1,b\n1,c\n,d\n2,e\n2,f\n")
    (tmp_path / "b.csv").write_text("v,k\na,1\nx,1\ny,1\nz,\ne,2\nw,2\n")
    report = diff("a.csv", "b.csv", "--key", "k")
    assert counts(report) == (2, 2, 2)
    changes = [(it["a"], it["b"]) for it in report["changed_examples"]]
    assert changes == [([None, "d"], [None, "z"]), (["2", "f"], ["2", "w"])]
    assert "not unique" in report["notes"][0]


def test_trouble_is_status_2(diff, tmp_path):
    (tmp_path / "a.csv").write_text("x,n\na,1\n")
    (tmp_path / "open.csv").write_text('x,n\n"a,1\n')
    (tmp_path / "cut.parquet").write_bytes(b"PAR1\x15")
    for name, micros in [("early", 1), ("late", 2)]:
        time = datetime.datetime(2024, 1, 1, microsecond=micros)
        pq.write_table(pa.table({"t": [time]}), f"{name}.parquet")
    for arguments, wanted in [
        (["a.csv", "missing"], "does not exist"),
        (["a.csv", "open.csv"], "quotes do not match"),
        (["a.csv", "cut.parquet"], "cut.parquet"),
        (["a.csv", "a.csv", "--key", "y"], "the fields are `x` and `n`"),
        (["a.csv", "a.csv", "--tolerance", "-1"], "zero or a positive"),
        (["a.csv", "a.csv", "--using-a", "Nothing()"], "no loader"),
        (["a.csv"], "required"),
        (["early.parquet", "late.parquet"], "finer times"),
    ]:
        assert wanted in diff(*arguments), arguments


def test_the_manuals_example(pigbook, tmp_path):
    [block] = [it for it in examples("pipelines.md") if it.startswith("$ pigbook diff")]
    command, printed = block.split("\n", 1)
    (tmp_path / "old.csv").write_text("shop,total\nnorth,7\nsouth,1\neast,2\n")
    (tmp_path / "new.csv").write_text("shop,total\nwest,2\nsouth,4\nnorth,7\n")
    words = [pigbook, *command.split()[2:]]
    assert subprocess.run(words, cwd=tmp_path, capture_output=True, text=True).stdout == printed
