"""Runs exported SQL in DuckDB or Spark, and prints its rows as Pig's DUMP does."""

from __future__ import annotations

import os
import struct
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any, Protocol

import duckdb

# A type of SQL: its name, and the types of its fields, its items, or its keys and values.
SqlType = tuple[str, list["SqlType"]]


class SqlError(Exception):
    """The engine stopped with an error."""


class Engine(Protocol):
    dialect: str

    def run(self, statements: list[dict[str, Any]], folder: Path) -> list[list[str]]:
        """Runs statements in a working folder, and returns the rows of each DUMP."""


def real_text(number: float, is_float: bool) -> str:
    """Returns Java's text for a float or a double, with the fewest digits that identify it."""
    if number != number or abs(number) == float("inf"):
        return str(Decimal(number))
    text = shortest_float(number) if is_float else repr(number)
    if number == 0 or 1e-3 <= abs(number) < 1e7:
        return repr(float(text))
    mantissa, exponent = f"{Decimal(text).normalize():E}".split("E")
    return f"{mantissa}{'' if '.' in mantissa else '.0'}E{int(exponent)}"


def shortest_float(number: float) -> str:
    def is_same(text: str) -> bool:
        return abs(float(text)) < 3.40282356e38 and struct.pack("f", float(text)) == wanted

    wanted = struct.pack("f", number)
    return next(filter(is_same, (f"{number:.{digits}e}" for digits in range(10))))


def text(value: Any, kind: SqlType) -> str:
    name, inner = kind
    if value is None:
        return ""
    if name == "struct":
        fields = value.values() if isinstance(value, dict) else value
        return "(" + ",".join(text(*pair) for pair in zip(fields, inner, strict=True)) + ")"
    if name == "map":
        return "[" + ",".join(f"{key}#{text(it, inner[1])}" for key, it in value.items()) + "]"
    if name == "list":
        return "{" + ",".join(text(it, inner[0]) for it in value) + "}"
    if isinstance(value, float):
        return real_text(value, name == "float")
    return str(value).lower() if isinstance(value, bool) else str(value)


def row_text(row: Any, kinds: list[SqlType]) -> str:
    # A row of unknown width is one list of texts. A bag is never that.
    if len(kinds) == 1 and kinds[0][0] == "list" and kinds[0][1][0][0] in ("varchar", "string"):
        return "(" + ",".join(field or "" for field in row[0]) + ")"
    return text(row, ("struct", kinds))


class DuckDb:
    dialect = "duckdb"

    def __init__(self) -> None:
        self.database = duckdb.connect(config={"threads": 2})

    def run(self, statements: list[dict[str, Any]], folder: Path) -> list[list[str]]:
        def kind(of: Any) -> SqlType:
            is_nested = of.id in ("struct", "list", "map")
            return of.id, [kind(child) for _, child in of.children] if is_nested else []

        dumps = []
        # Each connection has its own temporary macros, so a script must define all that it uses.
        with chdir(folder), self.database.cursor() as connection:
            for statement in statements:
                if statement["kind"] == "store":
                    Path(statement["path"]).parent.mkdir(parents=True, exist_ok=True)
                try:
                    rows = connection.execute(statement["sql"]).fetchall()
                except duckdb.Error as error:
                    raise SqlError(str(error)) from None
                if statement["kind"] == "dump":
                    kinds = [kind(column[1]) for column in connection.description]
                    dumps.append([row_text(row, kinds) for row in rows])
        return dumps


class Spark:
    dialect = "spark"

    def __init__(self, session: Any) -> None:
        self.session = session

    def run(self, statements: list[dict[str, Any]], folder: Path) -> list[list[str]]:
        def kind(of: Any) -> SqlType:
            match of.typeName():
                case "struct":
                    return "struct", [kind(field.dataType) for field in of.fields]
                case "array":
                    return "list", [kind(of.elementType)]
                case "map":
                    return "map", [kind(of.keyType), kind(of.valueType)]
            return of.typeName(), []

        hadoop, configuration = self.session._jvm.org.apache.hadoop.fs, self.session._jsc
        local = hadoop.FileSystem.getLocal(configuration.hadoopConfiguration())
        local.setWorkingDirectory(hadoop.Path(str(folder)))
        dumps = []
        for statement in statements:
            try:
                result = self.session.sql(statement["sql"])
                if statement["kind"] == "dump":
                    kinds = kind(result.schema)[1]
                    dumps.append([row_text(row, kinds) for row in result.collect()])
            except Exception as error:
                raise SqlError(str(error)) from None
        return dumps


@contextmanager
def spark(home: Path) -> Iterator[Spark]:
    """Starts Spark in this process, on the loopback address."""
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings: dict[str, Any] = {
        "spark.master": "local[1]",
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        "spark.log.level": "OFF",
        "spark.sql.shuffle.partitions": 2,
        "spark.sql.warehouse.dir": str(home),
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    }
    with SparkSession.builder.config(map=settings).getOrCreate() as session:
        yield Spark(session)
