"""Generates the benchmarks' input files, and defines DuckDB's views of them."""

from __future__ import annotations

import re
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import duckdb

WORKLOADS = Path(__file__).resolve().parent / "workloads"
TSV = "(DELIMITER '\t', HEADER false, QUOTE '')"
TABS, COMMAS = "delim='\t', quote=''", "delim=',', quote='\"'"
VIEWS = "user:TEXT action:INT seconds:INT query:TEXT ip:BIGINT day:TEXT revenue:DOUBLE info:TEXT"
USERS = "name:TEXT city:TEXT state:TEXT age:INT"
SALARIES = "name:TEXT title:TEXT salary:TEXT travel:TEXT kind:TEXT org:TEXT year:INT"
TEXT_TABLES = {
    "views": ("views.tsv", TABS, VIEWS),
    "users": ("users.tsv", TABS, USERS),
    "salaries": ("salaries.csv", COMMAS, SALARIES),
    "zipped_views": ("views.tsv.gz", TABS, VIEWS),
    "small_views": ("small/*", TABS, VIEWS),
    "log": ("log.tsv", TABS, VIEWS.replace("DOUBLE", "TEXT")),
    "pages": ("pages.tsv", TABS, "user:TEXT links:TEXT"),
    "wide": ("wide.tsv", TABS, " ".join(f"c{at}:INT" for at in range(100))),
}
JSON_VISITS = {
    "user": "TEXT",
    "day": "TEXT",
    "client": "STRUCT(os TEXT, lang TEXT, ip BIGINT)",
    "links": "STRUCT(host TEXT, rank INT)[]",
}
JSON_VIEWS = dict(field.split(":") for field in VIEWS.split())
# DuckDB is given the types where the Pig script declares them, and otherwise detects them from a
# sample, which is its default. AutoStorage infers them from all the rows.
FORMAT_TABLES = {
    "json_views": ("read_ndjson", "views.jsonl", f"columns={JSON_VIEWS}"),
    "json_visits": ("read_ndjson", "visits.jsonl", f"columns={JSON_VISITS}"),
    "auto_json_views": ("read_ndjson", "views.jsonl", "auto_detect=true"),
    "auto_json_visits": ("read_ndjson", "visits.jsonl", "auto_detect=true"),
    "auto_csv_views": ("read_csv", "views.csv", "auto_detect=true"),
    "auto_csv_salaries": ("read_csv", "salaries.csv", "thousands=',', types={salary: DOUBLE}"),
}
MACROS = """
    SET enable_progress_bar = false;
    CREATE OR REPLACE MACRO even(i, salt, n) AS (hash(i::TEXT || '/' || salt) % n)::BIGINT;
    CREATE OR REPLACE MACRO skewed(i, salt, n)
        AS floor(pow(even(i, salt, 1000003) / 1000003, 4) * n)::BIGINT;
"""
SMALL_FILES = 2000


def folder_for(rows: int, suites: set[str]) -> Path:
    """Returns the folder of inputs for this number of rows, generating any that are missing."""
    folder = Path(tempfile.gettempdir()) / f"pigbook-bench-{rows}"
    folder.mkdir(exist_ok=True)
    makers = {"core": make_core, "wide": make_wide, "tpch": make_tpch, "spill": make_spill}
    makers["formats"] = make_formats
    # Every suite but TPC-H reads the core tables, or files that are made from them.
    needed = suites if suites == {"tpch"} else {"core", *suites}
    for suite, make in makers.items():
        if suite in needed and not (folder / f"{suite}.done").exists():
            # Generate in a subprocess. Otherwise this process would grow, and every child that it
            # measures would inherit that peak memory.
            with ProcessPoolExecutor(1, get_context("spawn")) as apart:
                apart.submit(make, folder, rows).result()
            (folder / f"{suite}.done").touch()
    return folder


def make_views(file: Path, rows: int) -> None:
    duckdb.sql(f"""{MACROS}
        COPY (SELECT 'user-' || skewed(i, 1, {rows // 10}), 1 + even(i, 2, 2), even(i, 3, 600),
                'w' || skewed(i, 4, 200000) || ' w' || skewed(i, 5, 200000)
                    || ' w' || skewed(i, 6, 200000),
                even(i, 7, 4000000000), DATE '2024-01-01' + even(i, 8, 365)::INT,
                even(i, 9, 100000) / 100,
                '[os#os' || skewed(i, 10, 12) || ',lang#lang' || skewed(i, 11, 40)
                    || ',page#p' || even(i, 12, 9999) || ']'
              FROM range({rows}) t(i)) TO '{file}' {TSV};
    """)


def make_spill(folder: Path, rows: int) -> None:
    make_views(folder / "log.tsv", 9 * rows)


def make_core(folder: Path, rows: int) -> None:
    make_views(folder / "views.tsv", rows)
    duckdb.sql(f"""{MACROS}
        COPY (SELECT 'user-' || i, 'city-' || skewed(i, 1, 5000), 'S' || even(i, 2, 50),
                18 + even(i, 3, 70)
              FROM range({rows // 10}) t(i)) TO '{folder}/users.tsv' {TSV};
        COPY (SELECT 'FAMILY' || even(i, 1, 90000) || ',GIVEN' || even(i, 2, 4000),
                'JOB TITLE ' || skewed(i, 3, 181), format('{{:,.2f}}', even(i, 4, 12000000) / 100),
                format('{{:,.2f}}', skewed(i, 5, 500000) / 100),
                ['LBOE', 'LBOE', 'LBOE', 'SABAC'][1 + even(i, 6, 4)],
                'COUNTY ' || even(i, 7, 159) || ' BOARD OF EDUCATION', 2010 + even(i, 8, 3)
              FROM range({rows}) t(i)) TO '{folder}/salaries.csv' (HEADER false);
    """)


def make_wide(folder: Path, rows: int) -> None:
    link = "'([host#h' || skewed(i * 8 + n, 2, 5000) || ',rank#' || even(i * 8 + n, 3, 100) || '])'"
    columns = ", ".join(f"hash(i + {at * rows}) % 1000" for at in range(100))
    views = text_table(folder, *TEXT_TABLES["views"])
    duckdb.sql(f"""{MACROS}
        COPY (SELECT 'user-' || i, '{{' || array_to_string(
                [{link} FOR n IN range(1 + even(i, 1, 7))], ',') || '}}'
              FROM range({rows // 4}) t(i)) TO '{folder}/pages.tsv' {TSV};
        COPY (SELECT {columns} FROM range({rows // 5}) t(i)) TO '{folder}/wide.tsv' {TSV};
        COPY (FROM {views}) TO '{folder}/views.parquet';
    """)
    subprocess.run(["gzip", "-1", "--keep", "--force", folder / "views.tsv"], check=True)
    (folder / "small").mkdir(exist_ok=True)
    with (folder / "views.tsv").open() as lines:
        for number in range(SMALL_FILES):
            part = [next(lines) for _ in range(rows // 5 // SMALL_FILES)]
            (folder / "small" / f"part-{number:05}").write_text("".join(part))


def make_formats(folder: Path, rows: int) -> None:
    # Only the generating process imports pyarrow, so that the measuring one stays small.
    from pyarrow import orc

    views, salaries = (text_table(folder, *TEXT_TABLES[it]) for it in ("views", "salaries"))
    link = "{host: 'h' || skewed(i * 8 + n, 6, 5000), rank: even(i * 8 + n, 7, 100)}"
    out = folder / "formats"
    out.mkdir(exist_ok=True)
    duckdb.sql(f"""{MACROS}
        COPY (FROM {views}) TO '{out}/views.jsonl' (FORMAT json);
        COPY (FROM {views}) TO '{out}/views.csv';
        COPY (FROM {salaries}) TO '{out}/salaries.csv';
        COPY (SELECT 'user-' || i AS user, DATE '2024-01-01' + even(i, 1, 365)::INT AS day,
                {{os: 'os' || skewed(i, 2, 12), lang: 'lang' || skewed(i, 3, 40),
                    ip: even(i, 4, 4000000000)}} AS client,
                [{link} FOR n IN range(even(i, 5, 8))] AS links
              FROM range({rows // 2}) t(i)) TO '{out}/visits.jsonl' (FORMAT json);
    """)
    relation = duckdb.sql(f"FROM {views}")
    assert relation is not None
    orc.write_table(relation.to_arrow_table(), out / "views.orc", compression="zlib")


def make_tpch(folder: Path, rows: int) -> None:
    program = Path(sys.executable).with_name("tpchgen-cli")
    subprocess.run([program, "-s", str(rows / 5e6), "--output-dir", folder / "tpch"], check=True)
    for table in (folder / "tpch").glob("*.tbl"):
        rows_of_table = f"SELECT * EXCLUDE last FROM {view(table.stem, folder)}"
        duckdb.sql(f"{MACROS} COPY ({rows_of_table}) TO '{table.with_suffix('.parquet')}'")


def view(name: str, folder: Path) -> str | None:
    """Returns the DuckDB table function that reads the table `name`, or None if it is unknown."""
    if name == "parquet_views":
        return f"read_parquet('{folder}/views.parquet')"
    if name in TEXT_TABLES:
        return text_table(folder, *TEXT_TABLES[name])
    macros = (WORKLOADS / "tpch/tables.macros").read_text()
    if not (found := re.search(rf"/{name}\.tbl.*?AS \((.*?)\)", macros, re.DOTALL)):
        return None
    fields = found[1].replace(",", "").replace(":chararray", ":TEXT").replace(":long", ":BIGINT")
    return text_table(folder, f"tpch/{name}.tbl", "delim='|', quote=''", f"{fields} last:TEXT")


def text_table(folder: Path, file: str, dialect: str, fields: str) -> str:
    columns = dict(field.split(":") for field in fields.split())
    options = f"{dialect}, header=false, auto_detect=false, columns={columns}"
    return f"read_csv('{folder / file}', {options})"
