"""Compares with DuckDB the algorithms that start only when an input outgrows the CPU's cache."""

import gzip
import subprocess

import duckdb
import pytest

ROWS = 240_000
# `cycle` seems unique at first and then repeats. `page` has a long common prefix and a hot value.
TABLE = f"""SELECT i AS id, 'user-' || hash(i) % 200000 AS name, 'k' || i % 70000 AS cycle,
        nullif(hash(i, 1) % 7, 0)::INT AS kind,
        nullif('https://example.org/pages/' || greatest(hash(i, 2) % 90000, 30000),
            'https://example.org/pages/30001') AS page
    FROM range({ROWS}) t(i)"""
SCHEMA = "(id:long, name:chararray, cycle:chararray, kind:int, page:chararray)"
QUERIES = {
    "unique-keys": (
        "FOREACH (GROUP t BY (name, kind)) GENERATE FLATTEN(group), SUM(t.id), MIN(t.page)",
        "SELECT name, kind, sum(id), min(page) FROM t GROUP BY ALL",
    ),
    "repeating-keys": (
        "FOREACH (GROUP (UNION t, t) BY cycle) GENERATE group, COUNT($1.kind), MAX($1.id)",
        "SELECT cycle, 2 * count(kind), max(id) FROM t GROUP BY ALL",
    ),
    "nested-distinct": (
        """FOREACH (GROUP t BY kind) { names = DISTINCT t.name; low = FILTER t BY id < 9;
            GENERATE group, COUNT(names), COUNT_STAR(low), SUM(t.id), MAX(t.page); }""",
        """SELECT kind, count(DISTINCT name), count(*) FILTER (id < 9), sum(id), max(page)
            FROM t GROUP BY ALL""",
    ),
    "stable-sort": (
        "ORDER t BY page DESC, kind",
        "FROM t ORDER BY page DESC NULLS LAST, kind NULLS FIRST, id",
    ),
    "large-limit": (
        "LIMIT (ORDER t BY name, id) 100000",
        "FROM t ORDER BY name, id LIMIT 100000",
    ),
    "dense-rank": (
        "FOREACH (RANK t BY page DENSE) GENERATE $0, id",
        "SELECT dense_rank() OVER (ORDER BY page NULLS FIRST), id FROM t",
    ),
}
SETTINGS = {
    "one-thread": ["-Dpigbook.threads=1"],
    "little-memory": ["-Dpigbook.threads=2", "-Dpigbook.memory=48m", "-Dpigbook.split.bytes=1m"],
}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    file, connection = tmp_path_factory.mktemp("large") / "t.tsv", duckdb.connect()
    connection.execute(f"CREATE TABLE t AS {TABLE}")
    connection.execute(f"COPY t TO '{file}' (DELIMITER '\t', HEADER false)")
    return file, connection


def run(pigbook, folder, script, *flags):
    done = subprocess.run(
        [pigbook, *flags, "-e", script], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    parts = sorted((folder / "out").glob("part-*"))
    return "".join(part.read_text() for part in parts).splitlines(), done


def lines_of(result):
    return ["\t".join("" if it is None else str(it) for it in row) for row in result.fetchall()]


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize("query", QUERIES)
def test_many_keys_give_duckdbs_rows(pigbook, table, tmp_path, query, settings):
    (file, connection), (statement, sql) = table, QUERIES[query]
    script = f"t = LOAD '{file}' AS {SCHEMA}; r = {statement}; STORE r INTO 'out';"
    ours, _ = run(pigbook, tmp_path, script, *SETTINGS[settings])
    arranged = list if "ORDER t" in statement else sorted
    assert arranged(ours) == arranged(lines_of(connection.execute(sql)))


def test_a_compressed_file_is_read_once_for_all_its_readers(pigbook, table, tmp_path):
    file, connection = table
    (tmp_path / "t.gz").write_bytes(gzip.compress(file.read_bytes(), 1))
    script = f"""t = LOAD 't.gz' AS {SCHEMA}; SPLIT t INTO a IF kind == 1, b IF id < 99;
        r = FOREACH (UNION a, b) GENERATE id; EXPLAIN r;"""
    ours, done = run(pigbook, tmp_path, f"{script} STORE r INTO 'out';")
    sql = "SELECT id FROM t WHERE kind = 1 UNION ALL SELECT id FROM t WHERE id < 99"
    assert sorted(ours) == sorted(lines_of(connection.execute(sql)))
    assert "MaterializeExec" in done.stdout
    _, limited = run(pigbook, tmp_path, script.replace("EXPLAIN r", "s = LIMIT r 1; EXPLAIN s"))
    assert "Physical plan" in limited.stdout and "MaterializeExec" not in limited.stdout


def test_a_csv_with_line_breaks_is_split_between_its_records(pigbook, tmp_path):
    """Each quoted value has lines that look like records, and one late record is short."""
    note = "x" * 60 + "\n1,2,3\n" + "y" * 60
    records = [f'{at},"{note}",{at % 5}\n' for at in range(100_000)]
    records[90_000] = "90000,short\n"
    (tmp_path / "t.csv").write_text("id,note,kind\n" + "".join(records))
    script = """t = LOAD 't.csv' USING AutoStorage();
        r = FOREACH t GENERATE id, kind; STORE r INTO 'out';"""
    ours, done = run(pigbook, tmp_path, script, "-Dpigbook.threads=5", "-Dpigbook.split.bytes=1m")
    assert ours == [f"{at}\t{'' if at == 90_000 else at % 5}" for at in range(100_000)]
    assert f"t.csv line {2 + 3 * 90_000}" in done.stderr
