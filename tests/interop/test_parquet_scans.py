"""Filters and joins Parquet files of many layouts, and compares the rows with DuckDB's."""

import os
from random import Random

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

SEEDS = int(os.environ.get("PARQUET_SEEDS", 24))
# Each means the same in Pig Latin and in SQL.
CONDITIONS = [
    "id >= 700 AND id < 760",
    "id == 1999",
    "id < 5 AND n > 2",
    "n == 3",
    "n != 3 AND word > 'w2'",
    "n IS NULL",
    "word IS NULL OR word == 'w1'",
    "word IN ('w3', '', 'é5') AND x < 0.5",
    "word < note",
    "wide > 2000000000 AND sorted >= 's0100'",
    "sorted == 's0007'",
]
FIELDS = "id, n, wide, x, word, sorted, note"


def table(random):
    rows, null_share = random.choice([1, 50, 3000, 9000]), random.choice([0, 0, 0.05, 0.9, 1])
    words = [f"{random.choice('wwé')}{at}" for at in range(random.choice([1, 9, 600]))] + [""]

    def column(kind, value):
        # Nulls come in runs too.
        gaps = [random.random() < null_share for _ in range(rows)]
        run = random.choice([1, 1, 300])
        return pa.array([None if gaps[at // run] else value(at) for at in range(rows)], kind)

    columns = {
        "id": pa.array(range(rows), pa.int32()),
        "n": column(pa.int32(), lambda at: at // 100 % 5 if at % 2000 < 900 else at % 7),
        "wide": column(pa.int64(), lambda _: random.randrange(-(2**33), 2**33)),
        "x": column(pa.float64(), lambda _: random.randrange(8) / 8),
        "word": column(pa.string(), lambda _: random.choice(words)),
        "sorted": column(pa.string(), lambda at: f"s{at // 10:04}"),
        "note": column(pa.string(), lambda at: "w" * random.randrange(30) + str(at)),
        "nested": column(pa.struct({"k": pa.int32()}), lambda at: {"k": at}),
    }
    fields = [pa.field(name, it.type, nullable=name != "id") for name, it in columns.items()]
    return pa.table(columns, pa.schema(fields))


def write(random, rows, path):
    if random.random() < 0.2:
        options = f"ROW_GROUP_SIZE 2048, PARQUET_VERSION {random.choice(['V1', 'V2'])}"
        duckdb.from_arrow(rows).query("t", f"COPY t TO '{path}' ({options})")
        return
    pq.write_table(
        rows,
        path,
        row_group_size=random.choice([400, 100_000]),
        data_page_size=random.choice([64, 1 << 20]),
        write_batch_size=random.choice([37, 1024]),
        use_dictionary=random.random() < 0.75,
        # A small dictionary fills up, and the later pages then hold plain values.
        dictionary_pagesize_limit=random.choice([200, 1 << 20]),
        data_page_version=random.choice(["1.0", "2.0"]),
        compression=random.choice(["none", "snappy", "gzip", "zstd"]),
        write_page_index=random.random() < 0.7,
    )


def shown(rows):
    return sorted("(" + ",".join("" if it is None else str(it) for it in row) + ")" for row in rows)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_scan_gives_the_rows_that_duckdb_gives(ours, tmp_path, seed):
    random, path = Random(seed), tmp_path / "t.parquet"
    write(random, table(random), path)
    script, expected = ["t = LOAD 't.parquet' USING ParquetLoader();"], []
    script.append("u = LOAD 't.parquet' USING ParquetLoader();")
    for at, condition in enumerate(CONDITIONS):
        fields = f"{at}, {FIELDS}" + ", nested.k" * (random.random() < 0.2)
        script.append(f"DUMP (FOREACH (FILTER t BY {condition}) GENERATE {fields});")
        expected += duckdb.sql(f"SELECT {fields} FROM '{path}' WHERE {condition}").fetchall()
    for key in ["wide", "note"]:
        script.append(f"few = FOREACH (FILTER u BY id % 500 == 7) GENERATE {key} AS k;")
        script.append(f"DUMP (FOREACH (JOIN t BY {key}, few BY k) GENERATE '{key}', {FIELDS});")
        few = f"(SELECT {key} AS k FROM '{path}' WHERE id % 500 = 7)"
        joined = f"'{path}' JOIN {few} ON {key} = k"
        expected += duckdb.sql(f"SELECT '{key}', {FIELDS} FROM {joined}").fetchall()
    flags = [f"-Dpigbook.batch.rows={random.choice([50, 8192])}", "-Dpigbook.split.bytes=1k"]
    assert sorted(ours("\n".join(script), flags=flags).stdout.splitlines()) == shown(expected)
