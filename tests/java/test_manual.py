"""The manual's examples run unedited, and its links have targets."""

import re
import subprocess
import sys

from manual import DOCS, examples

PAGES = [*DOCS.glob("*.md"), DOCS.parent / "README.md"]


def printed(done):
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_every_page_with_examples_has_a_test():
    tested = {
        "autostorage.md",
        "extending.md",
        "files.md",
        "java.md",
        "language.md",
        "notebook.md",
        "pipelines.md",
        "python.md",
        "remote-storage.md",
        "tables.md",
        "tutorial.md",
    }
    assert {page.name for page in PAGES if "```" in page.read_text()} == tested


def test_links():
    for page in PAGES:
        for path, anchor in re.findall(
            r"\]\((?!https:)([\w./-]*)(?:#([\w-]+))?\)", page.read_text()
        ):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
            names = [re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings]
            assert anchor in names, f"{page.name}: {path}#{anchor}"


def test_autostorage(ours, folder):
    script, rejecting = examples("autostorage.md")
    (folder / "sales.csv").write_text("shop,amount\nquay,90\nmill,140\n")
    assert ours(f"{script} DESCRIBE sales;").stdout == "sales: {shop: chararray,amount: long}\n"
    (folder / "sales.csv").write_text("shop,amount\nquay,90\nmill,many\n")
    assert printed(ours(f"{rejecting} DUMP sales;")) == ["(quay,90.0)"]
    assert "mill,many" in (folder / "bad.csv").read_text()


def test_files(ours, folder):
    [script] = examples("files.md")
    (folder / "sales.csv").write_text("shop,amount\nquay,90\nmill,140\n")
    done = ours(f"{script} again = LOAD 'big.parquet' USING AutoStorage(); DUMP again;")
    assert printed(done) == ["(mill,140)"]


def test_extending(ours, pigbook, folder, monkeypatch):
    function, call, vectorized, streams, driver = examples("extending.md")
    (folder / "names.py").write_text(function)
    (folder / "tools").mkdir()
    (folder / "tools" / "score.pl").write_text('print "$.,0.5\\n" while <STDIN>;')
    inputs = "@trees people = FOREACH trees GENERATE kind AS name; lines = people; essays = people;"
    done = ours(f"{inputs} {call} {streams} DUMP initials; DUMP shouted; DUMP scored;")
    assert printed(done)[::3] == ["(o)", "(OAK)", "(1,0.5)"]
    monkeypatch.setenv("PIGBOOK_PYTHON", sys.executable)
    (folder / "names.py").write_text(vectorized)
    assert printed(ours(f"{inputs} {call} DUMP initials;")) == printed(done)[:3]

    (folder / "ranks-0").write_text("0.1\n")
    (folder / "driver.py").write_text(driver)
    (folder / "step.pig").write_text(
        """a = LOAD '$old' AS (x:double); b = FOREACH a GENERATE x / 8; STORE b INTO '$new';
        change = FOREACH a GENERATE x - x / 8; STORE change INTO '$new-change';"""
    )
    subprocess.run([pigbook, "driver.py"], check=True, capture_output=True)
    assert (folder / "ranks-4").exists() and not (folder / "ranks-5").exists()


def test_java(ours):
    [script] = examples("java.md")
    sales = "@trees sales = FOREACH (FILTER trees BY height > 0) GENERATE 1 AS shop, $1 AS price;"
    assert printed(ours(f"{sales} {script} DUMP medians;")) == ["(1,(3.0))"]
