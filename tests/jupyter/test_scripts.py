"""Notebooks become scripts and scripts become notebooks, with the real nbconvert and jupytext."""

import subprocess
import sys
from pathlib import Path

import jupytext
import nbformat
import pigbook._jupytext  # noqa: F401
import pytest
from driver import LOAD_TREES, TREES, rows
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from pigbook._nbconvert import PigScriptExporter

ROOT = Path(__file__).parents[2]
KERNEL = {"kernelspec": {"name": "pig", "display_name": "Pig", "language": "pig"}}
CELLS = [
    "%%file trees\noak\t3\n\n$elm\t4\n",
    "-- A comment may come first.\n%%python AS my\n# It's /* not Pig, $at all.\n\n"
    "@outputSchema('n:int')\ndef twice(n):\n    return n * 2\n",
    "%default least 1\n-- %default least 4\n" + LOAD_TREES,
    "tall = FILTER trees BY height > $least",
    "%chart bar tall kind height",
    "FILTER tall BY height > 3",
    "%%table shops\nshop,staff\nnorth,2",
    "%%python\nprint(pig['tall'].to_arrow().num_rows, 'rows')",
    "DUMP (FOREACH tall GENERATE kind, my.twice(height))\nDUMP shops\ncat trees",
]
PRINTED = "2 rows\n(oak,6)\n($elm,8)\n(north,2)\noak\t3\n\n$elm\t4\n"
WRITERS = {
    "nbconvert": lambda notebook: PigScriptExporter().from_notebook_node(notebook)[0],
    "jupytext": lambda notebook: jupytext.writes(notebook, "pig"),
}


def notebook_of(cells):
    prose = new_markdown_cell("# It's a title\n\n%%file not code\nDUMP nothing;")
    return new_notebook(cells=[prose, *map(new_code_cell, cells)], metadata=KERNEL)


@pytest.fixture
def run(pigbook, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:/usr/bin:/bin")

    def run_program(*arguments):
        return subprocess.run([pigbook, *arguments], cwd=tmp_path, capture_output=True, text=True)

    return run_program


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_script_prints_what_its_notebook_prints(run, tmp_path, writer, newline):
    notebook = notebook_of(CELLS)
    nbformat.write(notebook, tmp_path / "a.ipynb")
    (tmp_path / "a.pig").write_text(WRITERS[writer](notebook), newline=newline)
    for name in ["a.ipynb", "a.pig"]:
        result = run(name)
        assert result.stdout == PRINTED, result.stderr
        assert run("-c", name).returncode == 0


@pytest.mark.parametrize("writer", WRITERS)
def test_the_cells_come_back(writer):
    notebook = notebook_of(CELLS)
    again = jupytext.reads(WRITERS[writer](notebook), "pig")
    assert [(it.cell_type, it.source) for it in again.cells] == [
        (it.cell_type, it.source.rstrip("\n")) for it in notebook.cells
    ]


@pytest.mark.parametrize("writer", WRITERS)
def test_a_cell_that_a_marker_would_cut_is_refused(writer):
    with pytest.raises(ValueError, match="would start another cell"):
        WRITERS[writer](notebook_of(["%%file a.pig\n-- %%\nDUMP a;"]))


# inherited.ipynb writes a test file, whose markers cannot be part of a script, as just above.
EXAMPLES = {it.name for it in ROOT.glob("notebooks/*.ipynb")} - {"inherited.ipynb"}


@pytest.mark.parametrize("name", sorted(EXAMPLES))
def test_the_examples_run_as_scripts(run, examples, tmp_path, name):
    (tmp_path / "data").symlink_to(examples / "data")
    script = WRITERS["nbconvert"](nbformat.read(examples / name, as_version=4))
    (tmp_path / "a.pig").write_text(script)
    result = run("a.pig")
    assert result.returncode == 0, result.stderr


def test_an_error_has_the_line_number_of_the_script(run, tmp_path):
    (tmp_path / "a.pig").write_text("-- %%\n%%file a\n1\n\n-- %%\nDUMP missing;\n")
    assert "a.pig:6:6" in run("a.pig").stderr


@pytest.mark.parametrize(
    "script",
    [
        f"{LOAD_TREES} a = FILTER trees\n-- %% a comment\nBY height == 4; DUMP a;",
        f"-- %%\n{LOAD_TREES}\n/*\n-- %%\n%%file trees\n*/ DUMP (FILTER trees BY height == 4);",
    ],
)
def test_a_marker_that_starts_no_cell_is_a_comment(run, tmp_path, script):
    (tmp_path / "trees").write_text(TREES)
    (tmp_path / "a.pig").write_text(script)
    assert run("a.pig").stdout == "(elm,4)\n"
    [cell] = jupytext.reads(script, "pig").cells
    assert script.endswith(cell.source)
    (tmp_path / "a.pig").write_text(jupytext.writes(jupytext.reads(script, "pig"), "pig"))
    assert run("a.pig").stdout == "(elm,4)\n"


def test_a_statement_below_prose_stays_a_statement():
    cells = jupytext.reads("-- %% [markdown]\n-- Print it.\nDUMP a;\n", "pig").cells
    assert [(it.cell_type, it.source) for it in cells] == [
        ("markdown", "Print it."),
        ("code", "DUMP a;"),
    ]


def test_a_script_with_no_markers_opens_by_paragraphs_and_goes_back_unchanged():
    cells = [
        "/* It's a header.\n\nIt has two paragraphs; */\n\n-- %default a 1\n%default b 2",
        "ls data/*.tsv",
        "DEFINE m(a) RETURNS b {\nc = DISTINCT $a;\n\n$b = LIMIT c 1;\n};",
        "-- Load the café.\na = LOAD ';'\n\nAS (x);\n",
        "b = FOREACH a {\nc = x;\n\nGENERATE c;\n}",
        "DUMP b;",
    ]
    script = "\n\n".join(cells) + "\n"
    notebook = jupytext.reads(script, "pig")
    assert [cell.source.rstrip() for cell in notebook.cells] == [it.rstrip() for it in cells]
    assert jupytext.writes(notebook, "pig") == script


def test_load_replaces_its_cell_and_run_keeps_the_aliases(kernel, tmp_path):
    script = WRITERS["nbconvert"](
        notebook_of([*CELLS[:4], "b = FOREACH tall GENERATE my.twice($1)"])
    )
    (tmp_path / "a.pig").write_text(script)
    [payload] = kernel.run("%load a.pig").reply["payload"]
    text = f"-- %load a.pig\n{script}"
    assert payload == {"source": "set_next_input", "text": text, "replace": True}
    assert kernel.run("DESCRIBE b").reply["status"] == "error"
    [payload] = kernel.run("SET a 1\n%load a.pig").reply["payload"]
    assert (payload["text"], payload["replace"]) == (script, False)

    assert kernel.run("%run -param least=3 a.pig").reply["status"] == "ok"
    assert rows(kernel.run("DUMP b").shown("text/plain")) == [["8"]]
    assert kernel.run(text).reply["status"] == "ok"
    assert rows(kernel.run("DUMP b").shown("text/plain")) == [["6"], ["8"]]
    assert "missing.pig" in kernel.run("%load missing.pig").reply["evalue"]


def test_a_file_cell_keeps_its_markers(kernel, tmp_path):
    kernel.run("%%file a.pig\n-- %%\nDUMP a;\n\n")
    assert (tmp_path / "a.pig").read_text() == "-- %%\nDUMP a;\n\n"
