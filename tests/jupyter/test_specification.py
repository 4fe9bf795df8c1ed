"""Jupyter's own checks of a kernel, which validate each message against the protocol's schemas."""

import jupyter_kernel_test
import pytest
from driver import LOAD_TREES, TREES


@pytest.fixture(scope="module", autouse=True)
def folder(jupyter, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("work")
        (folder / "trees").write_text(TREES)
        patch.chdir(folder)
        yield


class TestKernel(jupyter_kernel_test.KernelTests):
    kernel_name = language_name = "pig"
    file_extension = ".pig"
    code_hello_world = "sh echo 'hello, world'"
    code_stderr = "sh sh -c 'echo trouble >&2'"
    code_generate_error = "DUMP nothing;"
    code_inspect_sample = "TOKENIZE"
    completion_samples = [{"text": f"{LOAD_TREES} b = FILTER trees BY heig", "matches": {"height"}}]
    complete_code_samples = [LOAD_TREES, "DUMP trees", "a = LOAD 'trees'\n"]
    incomplete_code_samples = ["a = LOAD 'trees'", "b = FOREACH a {\n  c = DISTINCT x;"]
    code_display_data = [{"code": f"{LOAD_TREES} DESCRIBE trees;", "mime": "text/html"}]

    # The kernel has no pager, no `execute_result` and no statement that clears a cell. These
    # checks of history need an `execute_result`, so test_queries.py has its own.
    test_pager = test_execute_result = test_clear_output = test_history = None


class TestWelcome(jupyter_kernel_test.IopubWelcomeTests):
    kernel_name = "pig"
    support_iopub_welcome = True
