"""Runs one workload on DuckDB or Polars, and prints its time in seconds, excluding start-up."""

from __future__ import annotations

import re
import sys
import time
from pathlib import Path

import duckdb
import polars as pl
import tables
from polars import col
from pyarrow import dataset


def run_duckdb(sql_file: Path, data: Path, out: Path, on_parquet: bool) -> None:
    sql = sql_file.read_text()
    with duckdb.connect() as db:
        for word in set(re.findall(r"\w+", sql)):
            if word == "orc_views":
                # DuckDB has no ORC reader. It pushes its projection and filter into pyarrow's.
                db.register(word, dataset.dataset(data / "formats/views.orc", format="orc"))
            elif word in tables.FORMAT_TABLES:
                # With a view, DuckDB would detect the types twice.
                function, file, options = tables.FORMAT_TABLES[word]
                sql = sql.replace(word, f"{function}('{data}/formats/{file}', {options})")
            elif source := tables.view(word, data):
                source = f"'{data}/tpch/{word}.parquet'" if on_parquet else source
                db.sql(f"CREATE VIEW {word} AS FROM {source}")
        for number, query in enumerate(sql.split(";")):
            db.sql(f"COPY ({query}) TO '{out}/part-{number}' {tables.TSV}")


def scan(data: Path, table: str) -> pl.LazyFrame:
    file, dialect, fields = tables.TEXT_TABLES[table]
    types = {"TEXT": pl.String, "INT": pl.Int32, "BIGINT": pl.Int64, "DOUBLE": pl.Float64}
    schema = {name: types[kind] for name, kind in (field.split(":") for field in fields.split())}
    separator, quote = ("\t", None) if dialect == tables.TABS else (",", '"')
    return pl.scan_csv(
        data / file, has_header=False, separator=separator, quote_char=quote, schema=schema
    )


def polars_query(name: str, data: Path) -> pl.LazyFrame:
    views, users = scan(data, "views"), scan(data, "users")
    seconds, salary = col("seconds").cast(pl.Int64), col("salary")
    match name:
        case "anti-join":
            return users.join(views, left_on="name", right_on="user", how="anti").select(
                "name", "city"
            )
        case "join":
            joined = views.join(users, left_on="user", right_on="name")
            return joined.group_by("state").agg(pl.len(), seconds.sum(), col("age").max())
        case "map-lookup":
            os, lang = (col("info").str.extract(rf"{key}#([^,\]]*)") for key in ("os", "lang"))
            tag = pl.when(col("action") == 1).then(os).otherwise(lang)
            return views.group_by(tag).agg(pl.len(), seconds.mean())
        case "nested-distinct":
            return views.group_by("day").agg(col("user").n_unique(), (col("action") == 2).sum())
        case "regex-filter":
            hits = views.filter(col("query").str.contains("w1[0-9]*7 "), seconds > 100)
            return hits.select(
                "user", col("query").str.to_uppercase(), col("day").str.extract("-([0-9]+)-")
            )
        case "salaries":
            boards = scan(data, "salaries").filter(kind="LBOE", year=2010)
            paid = boards.with_columns(
                salary.str.replace_all(",", "", literal=True).cast(pl.Float64)
            )
            return (
                paid.group_by("title")
                .agg(pl.len(), low=salary.min(), high=salary.max(), mean=salary.mean())
                .sort("title")
            )
        case "sort":
            return views.select("query", "ip", "user", "seconds").sort(
                "query", "ip", descending=[False, True]
            )
        case "top-per-group":
            ordered = views.select("user", "seconds", "ip").sort(
                "seconds", "ip", descending=[True, False]
            )
            return ordered.group_by("user").head(3)
        case "wide-group":
            return views.group_by("user", "day", "action").agg(seconds.sum())
        case "word-count":
            return views.select(col("query").str.split(" ").explode()).group_by("query").len()
    raise ValueError(f"{name} has no Polars query")


def main() -> None:
    peer, (sql_file, data, out) = sys.argv[1], map(Path, sys.argv[2:])
    out.mkdir()
    start = time.perf_counter()
    if peer.startswith("duckdb"):
        run_duckdb(sql_file, data, out, on_parquet=peer == "duckdb-parquet")
    else:
        query = polars_query(sql_file.stem, data)
        query.sink_csv(out / "part-0", separator="\t", include_header=False, quote_style="never")
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
