"""The large scripts that `benches/growth.py` times give the right rows under the caps."""

import runpy
from pathlib import Path

import pytest

GROWTH = runpy.run_path(Path(__file__).parents[2] / "benches" / "growth.py")


def large_script(capped, name):
    (capped.folder / "in").unlink()
    shape, size = GROWTH["SHAPES"][name]
    return shape(capped.folder, size)


@pytest.mark.parametrize("name", GROWTH["SHAPES"])
def test_a_large_script_is_described_explained_and_run(capped, name):
    script, rows = large_script(capped, name)
    printed = capped.prints(f"{script}\nDESCRIBE result; EXPLAIN result; DUMP result;")
    dumped = GROWTH["dumped"](rows)
    assert printed.startswith("result: {") and printed.endswith(dumped)
    assert len(printed) - len(dumped) < 20 * len(script) + 1000


def test_a_chain_of_self_joins_is_illustrated(capped):
    script, _ = large_script(capped, "self-joins")
    assert "result = ORDER" in capped.prints(f"{script}\nILLUSTRATE result;")


def test_a_condition_that_doubles_at_each_step_back_is_illustrated(capped):
    (capped.folder / "in").write_text("".join(f"{row}\n" for row in range(200)))
    steps = "".join(f"a{at + 1} = FOREACH a{at} GENERATE v + v AS v;" for at in range(50))
    script = f"a0 = LOAD 'in' AS v:int; {steps} odd = FILTER a50 BY v == 77; ILLUSTRATE odd;"
    assert "odd = FILTER" in capped.prints(script)
