"""Tests of `pigbook lineage` and `%lineage`. `tests/differential` has the property test."""

import json
import subprocess
from xml.etree import ElementTree

import pexpect
import pytest
from openlineage.client import event_v2 as events
from openlineage.client.facet_v2 import column_lineage_dataset as columns
from openlineage.client.facet_v2 import schema_dataset as schemas
from openlineage.client.serde import Serde

CLEAN = """raw = LOAD 'hdfs://name.invalid:8020/raw' AS (shop:chararray, cents:int, ok:boolean);
kept = FOREACH (FILTER raw BY ok) GENERATE cents, UPPER(shop) AS shop;
STORE kept INTO 'clean/$day' USING PigStorage(',');"""
REPORT = """sales = LOAD 'clean/$day/part-*' USING PigStorage(',') AS (paid:int, place:chararray);
totals = FOREACH (GROUP sales BY place) GENERATE group AS place, SUM(sales.paid) AS total;
STORE totals INTO 's3a://bucket/totals';"""


@pytest.fixture
def lineage(pigbook, tmp_path):
    def lineage(scripts, *words, status=0):
        for at, text in enumerate(scripts):
            (tmp_path / f"{at}.pig").write_text(text)
        command = [pigbook, "lineage", *words, *(f"{at}.pig" for at in range(len(scripts)))]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done

    return lineage


@pytest.fixture
def traced(lineage):
    """Returns the origins of each field of the last output, and of its rows, as words."""

    def words(inputs):
        origins = [it for entry in inputs for it in entry["origins"] or [entry]]
        parts = [
            [f"{it['dataset']}.{it['field']}", it["subtype"], *it["through"]] for it in origins
        ]
        return sorted(" ".join(it) for it in parts)

    def traced(*scripts):
        output = json.loads(lineage(scripts, "--format", "json").stdout)["outputs"][-1]
        return {it["name"]: words(it["inputs"]) for it in output["fields"]}, words(output["rows"])

    return traced


def test_text_follows_a_load_into_the_script_that_stored_it(lineage):
    text = lineage([REPORT, CLEAN], "--field", "total").stdout
    title, _, _, *rows = [" ".join(line.split()) for line in text.splitlines()]
    assert title == "0.pig:3: totals, stored in 's3a://bucket/totals'"
    assert rows == [
        "total paid clean/${day}/part-* aggregated",
        "← cents hdfs://name.invalid:8020/raw aggregated",
        "(rows) place clean/${day}/part-* indirect: group key",
        "← shop hdfs://name.invalid:8020/raw indirect: group key",
        "(rows) clean/${day}/part-*",
        "← ok hdfs://name.invalid:8020/raw indirect: filter",
    ]
    assert "no output has a field `nope`" in lineage([CLEAN], "--field", "nope", status=2).stderr


def test_a_function_and_a_stream_are_marked_and_never_run(traced, tmp_path):
    (tmp_path / "my.py").write_text("open('ran', 'w')")
    script = """REGISTER 'my.py' USING jython AS my;
        a = LOAD 'a' AS (x:int, y:int, z:int);
        b = FOREACH a GENERATE FLATTEN(my.split(x)) AS (p, q), y;"""
    fields, rows = traced(f"{script} DUMP b;")
    through = ["a.x TRANSFORMATION my.split"]
    assert (fields, rows) == (
        {"p": through, "q": through, "y": ["a.y IDENTITY"]},
        ["a.x FILTER my.split"],
    )
    fields, rows = traced(
        f"{script} DUMP (STREAM (FOREACH a GENERATE z) THROUGH `touch ran` AS (s));"
    )
    assert fields == {"s": ["a.z TRANSFORMATION STREAM `touch ran`"]}
    assert rows == ["a.z FILTER STREAM `touch ran`"] and not (tmp_path / "ran").exists()


def test_rows_with_no_schema_are_traced_by_position(traced):
    fields, _ = traced("a = LOAD 'a'; DUMP (FOREACH a GENERATE $4, $2 ..);")
    assert fields == {"$0": ["a.$4 IDENTITY"], "$1..": ["a.$2.. IDENTITY"]}
    fields, _ = traced("a = LOAD 'a'; b = LOAD 'b'; DUMP (FOREACH (UNION a, b) GENERATE $2);")
    assert fields == {"$0": ["a.$2 IDENTITY", "b.$2 IDENTITY"]}


@pytest.mark.parametrize(
    ("storer", "loader", "wanted"),
    [
        ("PigStorage()", "PigStorage() AS (first)", ["a.x IDENTITY"]),
        ("PigStorage()", "PigStorage('\\t', '-tagFile') AS (file, first)", ["a.x IDENTITY"]),
        (
            "PigStorage(',')",
            "PigStorage() AS (first)",
            ["a.x TRANSFORMATION", "a.y TRANSFORMATION"],
        ),
        ("PigStorage()", "TextLoader() AS (first)", ["a.x TRANSFORMATION", "a.y TRANSFORMATION"]),
        ("JsonStorage()", "JsonLoader()", ["a.x IDENTITY"]),
        ("AutoStorage()", "AutoStorage()", ["a.x IDENTITY"]),
    ],
)
def test_a_stored_field_is_found_as_its_loader_would_find_it(traced, storer, loader, wanted):
    store = f"a = LOAD 'a' AS (x:int, y:int); b = FOREACH a GENERATE x AS first, y; \
        STORE b INTO 'mid.csv' USING {storer};"
    load = f"c = LOAD './mid.csv' USING {loader}; DUMP (FOREACH c GENERATE first);"
    assert traced(store, load)[0] == traced(store + load)[0] == {"first": wanted}


@pytest.mark.parametrize(
    ("first", "storer", "added"),
    [
        ("TOKENIZE(x)", "PigStorage(',')", ["a.x TRANSFORMATION"]),
        ("TOTUPLE(x, 1)", "PigStorage(',')", ["a.x TRANSFORMATION"]),
        ("x", "PigStorage(',')", ["a.x CONDITIONAL"]),
        ("CONCAT(x, '\\t')", "PigStorage()", ["a.x CONDITIONAL"]),
        ("TOKENIZE(x)", "PigStorage()", []),
        ("SIZE(x)", "PigStorage(',')", []),
        ("x", "org.apache.pig.piggybank.storage.CSVExcelStorage()", []),
    ],
)
def test_a_value_that_can_hold_the_delimiter_reaches_later_fields(traced, first, storer, added):
    fields, _ = traced(f"""a = LOAD 'a' AS (x:chararray, y:chararray);
        STORE (FOREACH a GENERATE {first}, y) INTO 'mid' USING {storer};
        DUMP (LOAD 'mid' USING {storer} AS (p, q));""")
    assert fields["q"] == [*added, "a.y IDENTITY"]


@pytest.mark.parametrize(
    ("commands", "path", "wanted"),
    [
        ("rmf cur\nmv day/new cur", "cur", "y"),
        ("cp day/new copy", "copy/part*", "y"),
        ("fs -mv day moved\nfs -cp moved again", "again/new", "y"),
        ("mkdir all\nmv cur all\nmv day/new all", "all/cur", "x"),
        ("fs -getmerge day/new/part* one", "one", "y"),
        ("cd day", "new", "y"),
        ("cd day", "cur", None),
        ("mv cur gone", "cur", None),
    ],
)
def test_a_load_is_followed_through_file_commands(traced, commands, path, wanted):
    store = """a = LOAD 'a' AS (x:int, y:int);
        STORE (FOREACH a GENERATE x) INTO 'cur'; STORE (FOREACH a GENERATE y) INTO 'day/new';\n"""
    commands, load = f"{commands}\n", f"DUMP (LOAD '{path}' AS (v));"
    splits = [[store + commands + load], [store, commands + load]]
    if not commands.startswith("cd"):
        splits.append([store + commands, load])
    for scripts in splits:
        origin = f"a.{wanted}" if wanted else f"{path}.v"
        assert traced(*scripts)[0] == {"v": [f"{origin} IDENTITY"]}, scripts


def test_scripts_that_read_each_others_outputs_end(traced):
    step = "a = LOAD '{}' AS (x:int); b = LOAD 'new' AS (y:int); STORE (UNION a, b) INTO '{}';"
    [origins] = traced(step.format("p", "q"), step.format("q", "p"))[0].values()
    assert "new.y IDENTITY" in origins


def test_what_cannot_be_traced_is_reported_and_the_rest_is_printed(lineage):
    done = lineage([CLEAN, "a = LOAD 'gone' USING AutoStorage(); DUMP (ORDER a BY x);"], status=1)
    assert "kept, stored in" in done.stdout and "could not be checked" in done.stderr


def test_the_magic_traces_one_field_or_all(pigbook, tmp_path):
    cells = f"{REPORT.split('STORE')[0].replace('$day', '1')}%lineage totals.total\n%lineage totals"
    with pexpect.spawn(
        str(pigbook), cwd=tmp_path, env={"HOME": str(tmp_path), "TERM": "dumb"}
    ) as grunt:
        grunt.sendline(f"{cells}\n%lineage totals.totl\nquit")
        printed = " ".join(grunt.read().decode().split())
    assert printed.count("total paid clean/1/part-* aggregated") == 2
    assert printed.count("place place clean/1/part-* copied") == 1
    assert "did you mean `total`?" in printed


def test_the_graph_has_a_box_for_each_field_and_keeps_text_as_text(lineage):
    script = "a = LOAD '<b>&' AS (x, y); DUMP (STREAM (FILTER a BY y > 1) THROUGH `<i>` AS (z));"
    graph = ElementTree.fromstring(lineage([script], "--format", "svg").stdout)
    boxes = [[text.text for text in box.findall("{*}text")] for box in graph.findall("{*}g")]
    assert [box[0] for box in boxes] == ["z", "(rows)", "x", "y"] and boxes[2][1] == "<b>&"
    arrows = ["stroke-dasharray" in path.attrib for path in graph.findall("{*}path")]
    assert arrows == [False, False, True, True] and not graph.findall(".//{*}i")


def test_the_graph_joins_a_stored_field_to_the_field_that_loads_it(lineage):
    graph = ElementTree.fromstring(lineage([CLEAN, REPORT], "--format", "svg").stdout)
    names = [box.find("{*}text").text for box in graph.findall("{*}g")]
    assert names == ["cents", "shop", "(rows)", "place", "total", "(rows)", "cents", "shop", "ok"]


def test_an_event_is_what_the_official_client_writes(lineage, tmp_path):
    lines = lineage([CLEAN, REPORT], "-p", "day=1", "--format", "openlineage").stdout.splitlines()
    clean, report = map(json.loads, lines)
    made = {"producer": clean["producer"]}
    raw, stored = ("hdfs://name.invalid:8020", "/raw"), ("file", str(tmp_path / "clean/1"))

    def source(field, kind, subtype):
        return columns.InputField(*raw, field, [columns.Transformation(kind, subtype, "")])

    fields = {
        "cents": columns.Fields([source("cents", "DIRECT", "IDENTITY")]),
        "shop": columns.Fields([source("shop", "DIRECT", "TRANSFORMATION")]),
    }
    rows = [source("ok", "INDIRECT", "FILTER")]
    types = [
        schemas.SchemaDatasetFacetFields(*it) for it in [("cents", "int"), ("shop", "chararray")]
    ]
    facets = {
        "columnLineage": columns.ColumnLineageDatasetFacet(fields, rows, **made),
        "schema": schemas.SchemaDatasetFacet(types, **made),
    }
    expected = events.JobEvent(
        eventTime=clean["eventTime"],
        job=events.Job("pigbook", "0.pig"),
        inputs=[events.InputDataset(*raw)],
        outputs=[events.OutputDataset(*stored, facets=facets)],
        **made,
    )
    assert clean == without_empty_parts(Serde.to_dict(expected))
    # A consumer joins two jobs by the names of their datasets.
    assert report["inputs"] == [dict(zip(["namespace", "name"], stored, strict=True))]
    [totals] = report["outputs"]
    [total] = totals["facets"]["columnLineage"]["fields"]["total"]["inputFields"]
    assert total["field"] == "cents"
    assert (totals["namespace"], totals["name"]) == ("s3://bucket", "totals")


def without_empty_parts(value):
    if isinstance(value, dict):
        return {key: without_empty_parts(it) for key, it in value.items() if it not in ({}, [])}
    return list(map(without_empty_parts, value)) if isinstance(value, list) else value
