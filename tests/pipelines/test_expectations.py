"""`%%expect` and `%diff` in notebooks: in a batch run, and under nbclient."""

import subprocess

import nbclient
import nbformat
import pytest

SALES = "%%table sales\nshop,amount\nnorth,3\nnorth,4\nsouth,1"
TOTALS = "totals = FOREACH (GROUP sales BY shop) GENERATE group, SUM(sales.amount);"


def notebook(*cells):
    kernel = {"name": "pig", "language": "pig", "display_name": "Pig"}
    cells = [nbformat.v4.new_code_cell(it) if isinstance(it, str) else it for it in cells]
    return nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})


def test_a_wrong_answer_fails_a_batch_run(pigbook, tmp_path):
    for total, is_right in [(7, True), (8, False)]:
        expect = f"%%expect totals\n(north,{total})\n(south,1)"
        nbformat.write(notebook(SALES, TOTALS, expect, "DUMP sales"), tmp_path / "a.ipynb")
        done = subprocess.run([pigbook, tmp_path / "a.ipynb"], capture_output=True, text=True)
        assert (done.returncode == 0, "(north,3)" in done.stdout) == (is_right, is_right)
        assert ("- (north,8)" in done.stdout) != is_right


def test_a_difference_is_shown_as_text_and_html(jupyter):
    other = "other = FOREACH sales GENERATE amount * (shop == 'south' ? 5 : 1) AS amount, shop;"
    book = notebook(SALES, other, "%diff sales other BY shop", "%%expect sales\n(<b>,1)")
    with pytest.raises(nbclient.exceptions.CellExecutionError, match="expected rows"):
        nbclient.NotebookClient(book, timeout=60).execute()
    [changed], [missing, error] = (cell.outputs for cell in book.cells[2:])
    assert "~ (south) amount: 1 → 5" in changed.data["text/plain"]
    assert "&lt;b&gt;" in missing.data["text/html"] and error.output_type == "error"
