"""papermill's parameters reach a script unchanged."""

import nbformat
import papermill
import pigbook.parameters
import pytest
from driver import LOAD_TREES, TREES, rows

AWKWARD = [
    "plain",
    "",
    "it's",
    'say "hi"',
    r"C:\new\u0041",
    "$1 and $name",
    "a\nb",
    "`date` -- é🐷;",
]


def test_text_arrives_exactly(jupyter, tmp_path):
    (tmp_path / "trees").write_text(TREES)
    values = ", ".join(f"'$p{at}'" for at in range(len(AWKWARD)))
    cells = [
        nbformat.v4.new_code_cell("%default p0 unset", metadata={"tags": ["parameters"]}),
        nbformat.v4.new_code_cell(
            f"{LOAD_TREES} one = FILTER trees BY height IN ($heights) AND $wanted;"
            f"STORE (FOREACH one GENERATE {values}) INTO 'out' USING PigStorage('|');"
        ),
    ]
    kernel = {"name": "pig", "display_name": "Pig", "language": "pig"}
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}),
        tmp_path / "in.ipynb",
    )
    parameters = {f"p{at}": text for at, text in enumerate(AWKWARD)}
    parameters |= {"heights": [4, 99], "wanted": True}
    papermill.execute_notebook(
        tmp_path / "in.ipynb", None, parameters, cwd=tmp_path, progress_bar=False
    )
    stored = "".join(part.read_text() for part in sorted(tmp_path.glob("out/part-*")))
    assert stored == "|".join(AWKWARD) + "\n"


def test_the_salary_notebook_takes_a_year(jupyter, examples):
    notebook = papermill.execute_notebook(
        examples / "salaries.ipynb", None, {"year": 2023}, cwd=examples, progress_bar=False
    )
    [cell] = [cell for cell in notebook.cells if "DUMP report" in cell.source]
    people = sum(int(row[1]) for row in rows(cell.outputs[0].data["text/plain"]))
    lines = (examples / "data/salaries.csv").read_text().splitlines()
    assert people == sum(",DISTRICT," in line and line.endswith(",2023") for line in lines)


@pytest.mark.parametrize("parameters", [{"two words": 1}, {"nested": {"a": 1}}])
def test_what_pig_cannot_hold_is_refused(parameters):
    with pytest.raises(ValueError, match="Pig parameter"):
        pigbook.parameters.PigTranslator.codify(parameters)
