"""`pigbook check` on the conformance cases that each need a process, which CI leaves out."""

import shlex
import shutil
import subprocess

import pytest
from conformance_cases import FILES, FOLDER, fails, read_cases, script_of


@pytest.mark.parametrize("file", FILES, ids=lambda path: path.stem)
def test_no_script_that_apache_pig_runs_has_an_error(pigbook, file, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    shutil.copytree(FOLDER / "data", tmp_path / "data")
    for number, case in enumerate(read_cases(file)):
        words = [word for text, _ in case.find("args") for word in shlex.split(text)]
        options = {word for word in words if word.startswith("-") and not word.startswith("-D")}
        files = {name: "\n".join([*lines, ""]) for name, lines in case.find("file")}
        if fails(case) or not (words or files) or options - {"-p", "-param", "-m", "-param_file"}:
            continue
        folder = tmp_path / str(number)
        folder.mkdir()
        if not any(name.startswith("data/") for name in files):
            (folder / "data").symlink_to(tmp_path / "data")
        for name, text in {**files, "script.pig": script_of(case)}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        command = [pigbook, "check", *words, "script.pig"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, f"{case.name}\n{done.stdout}{done.stderr}"
