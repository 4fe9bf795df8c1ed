"""Tests of `pigbook check`."""

import json
import shutil
import subprocess
import zipfile

import nbformat
import pytest
from conformance_cases import FILES, FOLDER, fails, read_cases, script_of

LOAD = "a = LOAD 'in' AS (id:int, name:chararray);\n"


@pytest.fixture
def check(pigbook, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "in").write_text("1\tx\n")

    def check(files, *words, folder=tmp_path):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        command = [pigbook, "check", *words]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True)

    return check


@pytest.fixture
def review(check):
    """Returns the state, the problems and the needs of one script."""

    def review(text, *words, files=()):
        done = check({"s.pig": text, **dict(files)}, "--format", "json", *words, "s.pig")
        [script] = json.loads(done.stdout)["scripts"]
        problems = [
            (it["code"] or it["severity"], it["place"]["line"]) for it in script["problems"]
        ]
        needs = [(it["kind"], it["name"], it["status"]) for it in script["needs"]]
        return script["state"], problems, needs

    return review


def test_a_folder_is_summarised_and_only_errors_fail_by_default(check):
    python = {"cells": [], "metadata": {"kernelspec": {"language": "python"}}}
    files = {
        "jobs/ready.pig": f"{LOAD}DUMP (FILTER a BY id == null);",
        "jobs/deep/waiting.pig": "a = LOAD '$input'; DUMP a;",
        "jobs/.hidden/broken.pig": "nonsense",
        "jobs/python.ipynb": json.dumps(python),
        "jobs/notes.txt": "nonsense",
    }
    done = check(files, "jobs")
    assert done.returncode == 0, done.stderr
    assert "jobs/ready.pig: ready to run\n    needs the input in\n" in done.stdout
    assert "needs the parameter input (missing)\n" in done.stdout
    assert "`-- pigbook: ignore null-comparison`" in done.stdout
    summary = "2 scripts: 1 ready to run, 1 missing something. 0 errors, 1 warning, 0 notes.\n"
    assert done.stdout.endswith(summary)
    for words, status in [
        ("--deny warnings", 1),
        ("--deny warnings --ignore null-comparison", 0),
        ("--deny notes", 0),
        ("--deny unready", 1),
        ("--deny unready -p input=in", 0),
        ("jobs/.hidden/broken.pig", 1),
        ("gone.pig", 2),
        ("-m gone.params", 2),
        ("--ignore no-such-lint", 7),
    ]:
        assert check({}, "jobs", *words.split()).returncode == status, words
    assert check({"empty/notes.txt": ""}, "empty").returncode == 2


def test_every_need_is_listed(review, tmp_path):
    with zipfile.ZipFile(tmp_path / "here.jar", "w") as jar:
        jar.writestr("com/acme/Here.class", "")
    script = """%default kept 'in'
        %declare today `date +%F`
        REGISTER here.jar;
        DEFINE score `perl score.pl` SHIP('score.pl');
        a = LOAD '$kept' AS (id:int);
        b = LOAD 'logs/$today/$region' AS (id:int);
        c = LOAD 'gone' AS (id:int);
        d = LOAD 'hdfs://nowhere.invalid/x' AS (id:int);
        e = FOREACH (UNION a, b, c, d) GENERATE com.acme.Here(id), com.acme.Gone(id);
        STORE (STREAM e THROUGH score) INTO 'made';
        DUMP (LOAD 'made/part*');
        sh ./notify done"""
    assert review(script) == (
        "incomplete",
        [],
        [
            ("parameter", "region", "missing"),
            ("input", "in", "present"),
            ("input", "logs/`date +%F`/${region}", "unchecked"),
            ("input", "gone", "missing"),
            ("input", "hdfs://nowhere.invalid/x", "unchecked"),
            ("code", "here.jar", "present"),
            ("class", "com.acme.Gone", "missing"),
            ("command", "`perl score.pl`", "unchecked"),
            ("command", "./notify", "unchecked"),
            ("command", "`date +%F`", "unchecked"),
            ("file", "score.pl", "missing"),
        ],
    )


def test_nothing_runs_or_changes_unless_it_is_allowed(review, tmp_path):
    files = {
        "my.py": "open('imported', 'w')\n@outputSchema('t:(x:int, y:int)')\n"
        "def pair(n):\n    open('called', 'w')",
        "params": "from_file = `touch from_file; echo 1`",
    }
    script = f"""%declare n `touch declared; echo 1`
        REGISTER 'my.py' USING jython AS my; {LOAD}
        b = FOREACH a GENERATE FLATTEN(my.pair(id));
        STORE (FILTER b BY y > 0) INTO 'out';
        sh touch shell
        rmf in"""

    def made(*words):
        state, problems, _ = review(script, "-m", "params", *words, files=files)
        names = {path.name for path in tmp_path.iterdir()} - {"s.pig", "__pycache__", *files}
        return state, problems, names

    assert made() == ("unknown", [("note", 5)], {"in"})
    assert made("--allow-code") == ("ready", [], {"in", "imported"})
    assert made("--allow-shell")[2] == {"in", "imported", "declared", "from_file"}


@pytest.mark.parametrize(
    ("script", "state", "problems"),
    [
        # Each error is reported once, and the statements after it are still checked.
        ("b = FILTER a BY x > 1;\nDUMP b; DUMP b;\nDUMP c;\nDESCRIBE d;", "broken", [2, 4, 5]),
        ("b = FILTER a BY;\nc = FOREACH a;\nDUMP (FILTER a BY x > 1);", "broken", [2, 3, 4]),
        ("STORE a INTO 'o' USING PigStorag();", "broken", [2]),
        ("IMPORT 'gone.pig';", "broken", [2]),
        ("DUMP a;\nquit\nDUMP c;", "ready", []),
        # What is unknown hides no error that does not depend on it, and causes none.
        ("b = LOAD '$in' AS (n:int);\nDUMP (FILTER b BY m > $least);", "incomplete", []),
        ("b = LOAD '$in' AS (n:int);\nDUMP (FILTER b BY m > 1);", "broken", [3]),
        ("b = LOAD '$in' USING PigStorage('$by');\nSTORE b INTO 'o' USING Gone();", "broken", [3]),
        ("b = LOAD 'gone.csv' USING AutoStorage();\nDUMP (FILTER b BY m > 1);", "incomplete", []),
        ("DUMP (FILTER a BY $condition);", "incomplete", []),
        (
            "b = LOAD '$in';\nc = MAPREDUCE 'j.jar' STORE b INTO 'i' LOAD 'o'; DUMP c;",
            "broken",
            [3],
        ),
        (
            "STORE a INTO 'o.parquet' USING AutoStorage();\n"
            "b = LOAD 'o.parquet' USING AutoStorage(); DUMP (FILTER b BY id > 1);",
            "ready",
            [],
        ),
    ],
)
def test_errors(review, script, state, problems):
    found, listed, _ = review(LOAD + script)
    assert (found, [line for kind, line in listed if kind == "error"]) == (state, problems)


# What follows a LOAD of `in`, and its state. The folder `old` is there too.
FILE_CHANGES = [
    ("STORE a INTO 'o'; STORE a INTO './o';", "broken"),
    ("STORE a INTO 'o';\nrmf o\nSTORE a INTO 'o';", "ready"),
    ("STORE a INTO 'o';\nmv o p\nSTORE a INTO 'o'; DUMP (LOAD 'p/part*');", "ready"),
    ("STORE a INTO 'old';", "broken"),
    ("rmf old\nSTORE a INTO 'old';", "ready"),
    ("fs -rm -r ol*\nSTORE a INTO 'old';", "ready"),
    ("sh rm -r old\nSTORE a INTO 'old';", "ready"),
    ("SET pigbook.overwrite true; STORE a INTO 'old';", "ready"),
    ("mkdir o\nSTORE a INTO 'o';", "broken"),
    ("STORE a INTO 'o';\nrmf o\nDUMP (LOAD 'o/part*');", "broken"),
    ("DUMP a;\nmv in out\nDUMP a;", "broken"),
    ("STORE a INTO 'o';\nrm in", "ready"),
    ("rm gone", "incomplete"),
    ("cp gone o", "incomplete"),
    ("fs -cat gone*", "incomplete"),
    ("cd gone", "incomplete"),
    ("rmf gone\nfs -rm -f gone", "ready"),
    ("rm in\nrm in", "broken"),
    ("fs -rm old", "broken"),
    ("fs -cp in old/part-m-00000", "broken"),
    ("mkdir d\ncp in d\ncd d\nDUMP (LOAD 'in');", "ready"),
    ("mkdir d\ncd d\nDUMP (LOAD 'in');", "incomplete"),
]


@pytest.mark.parametrize(("script", "state"), FILE_CHANGES)
def test_a_script_that_changes_files_is_ready_only_if_it_runs(
    review, pigbook, tmp_path, script, state
):
    assert review(f"{LOAD}{script}\n", files={"old/part-m-00000": "1\n"})[0] == state
    done = subprocess.run([pigbook, "s.pig"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode == 0) == (state == "ready"), done.stderr


def test_what_is_unsupported_is_named(review):
    *_, needs = review(f"{LOAD}DUMP (ORDER a BY * USING my.Comparator);\nsql drop table t;")
    assert [name for kind, name, _ in needs if kind == "unsupported"] == [
        "ORDER with USING",
        "`sql`",
    ]


def test_a_secret_is_masked(check):
    script = "%default db_password 'hunter2hunter2'\nsh $db_password\nDUMP (LOAD 'x/$db_password');"
    for form in ["text", "json"]:
        printed = check({"s.pig": script}, "--format", form, "s.pig").stdout
        assert "x/***" in printed and "hunter2" not in printed


def test_a_place_in_a_notebook_names_its_cell(check):
    cells = [LOAD, "%%file made\n1", "DUMP (LOAD 'made')", "\nb = FILTER a BY x > 1; DUMP b"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    done = check({"n.ipynb": json.dumps(notebook)}, "--format", "json", "n.ipynb")
    [script] = json.loads(done.stdout)["scripts"]
    place = {"file": "n.ipynb", "cell": 4, "line": 2, "column": 17}
    assert [it["place"] for it in script["problems"]] == [place]
    assert [need["name"] for need in script["needs"]] == ["in"]


def test_a_file_that_a_cell_writes_can_be_imported_and_run(review, tmp_path):
    macro = "DEFINE few(rows) RETURNS kept { $kept = FILTER $rows BY id < 3; };"
    cells = [f"%%file lib.pig\n{macro}", f"%%file load.pig\n{LOAD}", "run load.pig"]
    cells.append("IMPORT 'lib.pig'; b = few(a); DUMP b;")
    assert review("".join(f"-- %%\n{cell}\n" for cell in cells))[:2] == ("ready", [])
    assert not (tmp_path / "lib.pig").exists()


def test_the_tour_and_the_worked_examples_are_clean(check, examples):
    names = [path.name for path in examples.glob("*.ipynb")]
    done = check({}, "--deny", "warnings,notes,unready", "--allow-code", *names, folder=examples)
    assert done.returncode == 0 and len(names) >= 5, done.stdout


def test_each_lint_marks_what_misleads_in_apache_pig(review):
    codes = set()
    for case in read_cases(FOLDER / "cases" / "lints.cases"):
        code, recorded = case.name.split()[0], case.find("expect")[0][1]
        written, mended = (
            sorted(line.split(",", 1)[1] for line in recorded if line.startswith(f"({label},"))
            for label in ["written", "mended"]
        )
        assert mended and written != mended, case.name
        [(found, line)] = review(script_of(case))[1]
        assert found == code and "mended" not in script_of(case).splitlines()[line - 1]
        codes.add(code)
    manual = (FOLDER.parents[1] / "docs" / "editors.md").read_text().split("## Lints")[1]
    assert codes == {line.split("`")[1] for line in manual.splitlines() if line.startswith("| `")}


def test_no_script_that_apache_pig_runs_has_an_error(check, tmp_path):
    """Checks in one call the cases that need no files or arguments of their own."""
    shutil.copytree(FOLDER / "data", tmp_path / "data")
    scripts = {
        f"cases/{file.stem}-{number}.pig": script_of(case)
        for file in FILES
        for number, case in enumerate(read_cases(file))
        if not (fails(case) or case.find("file") or case.find("args"))
    }
    done = check(scripts, "--format", "json", "cases")
    broken = [it for it in json.loads(done.stdout)["scripts"] if it["state"] == "broken"]
    assert not broken and len(scripts) > 100
