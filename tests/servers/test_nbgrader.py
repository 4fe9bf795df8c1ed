"""nbgrader marks a Pig notebook that is set up as the manual says."""

import csv
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from manual import examples

SALES = "%%table sales\nshop,amount\nnorth,3\nnorth,4\nsouth,1"
TOTALS = "totals = FOREACH (GROUP sales BY shop) GENERATE group, SUM(sales.amount);"
KERNEL = {"name": "pig", "language": "pig", "display_name": "Pig"}


@pytest.fixture(scope="module")
def python():
    """Returns a Python with nbgrader. It is apart, since nbgrader adds extensions to JupyterLab."""
    folder = Path(__file__).parents[2] / "target" / "servers" / "nbgrader"
    if not (folder / "bin" / "nbgrader").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin" / "pip", "install", "--quiet", "nbgrader"], check=True)
    return folder / "bin" / "python"


def test_nbgrader_gives_marks_only_to_a_right_answer(python, jupyter, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(python.parent), prepend=":")

    def nbgrader(*words):
        command = [python, "-m", "nbgrader", *words]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr

    def cell(source, name, points=None):
        is_test = points is not None
        grading = {"grade_id": name, "grade": is_test, "solution": not is_test, "locked": is_test}
        grading |= {"schema_version": 3, "task": False} | ({"points": points} if is_test else {})
        return nbformat.v4.new_code_cell(source, metadata={"nbgrader": grading})

    def write(book, *folders):
        tmp_path.joinpath(*folders, "shops").mkdir(parents=True)
        nbformat.write(book, tmp_path.joinpath(*folders, "shops", "totals.ipynb"))

    blocks = examples("notebook.md")
    [config], [solution], [hidden] = (
        [it for it in blocks if word in it] for word in ["code_stub", "SOLUTION", "HIDDEN"]
    )
    (tmp_path / "nbgrader_config.py").write_text(config)
    visible = cell("%%expect totals\nshop,total\nnorth,7\nsouth,1", "visible", 1)
    cells = [nbformat.v4.new_code_cell(SALES), cell(solution, "answer"), visible]
    cells.append(cell(hidden, "hidden", 2))
    write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL}), "source")
    nbgrader("generate_assignment", "shops")
    released = (tmp_path / "release/shops/totals.ipynb").read_text()
    assert "SUM" not in released and "(north,7)" not in released and "YOUR CODE" in released
    answers = {
        "right": TOTALS,
        "wrong": TOTALS.replace("SUM", "MAX"),
        "unanswered": None,
        "no_rows": TOTALS + "\ntotals = FILTER totals BY $1 > 99;",
    }
    for student, answer in answers.items():
        book = nbformat.reads(released, 4)
        book.cells[1].source = answer or book.cells[1].source
        write(book, "submitted", student)
    nbgrader("autograde", "shops")
    nbgrader("export")
    with open(tmp_path / "grades.csv") as grades:
        marks = {it["student_id"]: float(it["score"]) for it in csv.DictReader(grades)}
    assert marks == {"right": 3, "wrong": 0, "unanswered": 0, "no_rows": 0}
