"""Runs the example notebooks, and checks their results against the same computation in Python."""

import csv
import filecmp
import os
import re
import subprocess
import sys
from collections import Counter, defaultdict
from datetime import datetime
from itertools import groupby, pairwise
from pathlib import Path

import nbclient
import nbformat
import pytest
from driver import TIMEOUT_SECONDS, rows

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
# Matches the parts of an output that vary between runs: times, and whether a read was cached.
TIMING = re.compile(r"(under )?[\d.]+ m?s\b|\((cached|[\d.]+ \w+)\)(?= from)")


def read(name):
    with (NOTEBOOKS / "data" / name).open(newline="") as file:
        return list(csv.reader(file, delimiter="," if name.endswith(".csv") else "\t"))


def tour():
    products = {name: (category, int(cents)) for name, category, cents in read("products.tsv")}
    sales = defaultdict(list)
    for *_, product, quantity in read("orders.tsv"):
        if product in products and quantity and int(quantity) > 1:
            category, cents = products[product]
            sales[category].append(int(quantity) * cents)
    return "ranked", [[name, len(cents), sum(cents) / 100] for name, cents in sales.items()]


def salaries():
    pay = defaultdict(list)
    for _, title, salary, _, kind, _, year in read("salaries.csv"):
        if (kind, year) == ("DISTRICT", "2024"):
            pay[title].append(float(salary.replace(",", "")))
    return "report", [
        [title, len(each), *(int(it + 0.5) for it in (min(each), sum(each) / len(each), max(each)))]
        for title, each in pay.items()
    ]


def search_ngrams():
    once = {
        (user, datetime.fromisoformat(time).hour, " ".join(pair))
        for user, time, query in read("searches.tsv")
        for pair in pairwise(query.lower().split())
    }
    hours = defaultdict(Counter)
    for _, hour, phrase in sorted(once, key=lambda search: search[1]):
        hours[phrase][hour] += 1
    peaks = [[phrase, users.total(), *users.most_common(1)[0]] for phrase, users in hours.items()]
    return "timetable", [peak for peak in peaks if peak[1] >= 100]


def cleaning():
    readings = defaultdict(set)
    for station, day, celsius, *_ in read("readings.tsv")[1:]:
        if celsius not in ("n/a", "-999"):
            readings[station.strip().lower()].add((float(celsius.replace(",", ".")), day))
    return "summary", [
        [name, len(days), min(days)[0], max(days)[0]] for name, days in readings.items()
    ]


def own_functions():
    months = defaultdict(list)
    for day, rain in re.findall(
        r"(\w+ \d+)\|([\d.]+)", (NOTEBOOKS / "own-functions.ipynb").read_text()
    ):
        months[datetime.strptime(day.split()[0], "%B").month].append(float(rain))
    return "monthly", [[month, sum(rain), max(rain)] for month, rain in months.items()]


def inherited():
    products = {name: (category, int(cents)) for name, category, cents in read("products.tsv")}
    sales = defaultdict(list)
    for *_, shop, product, quantity in read("orders.tsv"):
        category, cents = products.get(product, (None, 0))
        if category != "lunch":
            sales[shop].append(int(quantity or 0) * cents)
    return "takings", [[shop, len(cents), sum(cents) / 100] for shop, cents in sales.items()]


def texts(notebook):
    found = []
    for cell in notebook.cells:
        # What a command prints arrives in pieces, which differ between runs.
        for is_stream, outputs in groupby(cell.get("outputs", []), lambda it: "text" in it):
            pieces = [it.text if is_stream else it.data["text/plain"] for it in outputs]
            found += ["".join(pieces)] if is_stream else pieces
    return [TIMING.sub("", text) for text in found]


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_gives_the_right_results_and_has_them_stored(
    pigbook, jupyter, examples, request, monkeypatch, path
):
    monkeypatch.setenv("PATH", str(pigbook.parent), prepend=os.pathsep)
    fresh = nbformat.read(path, as_version=4)
    nbclient.execute(fresh, cwd=examples, timeout=TIMEOUT_SECONDS, record_timing=False)
    if request.config.getoption("--record"):
        nbformat.write(fresh, path)

    alias, expected = globals()[path.stem.replace("-", "_")]()
    [table] = [text for text in texts(fresh) if re.search(rf"^{alias}: \d+ rows$", text, re.M)]
    assert sorted(rows(table)) == sorted([str(value) for value in row] for row in expected)
    assert texts(fresh) == texts(nbformat.read(path, as_version=4)), "run `make notebooks`"


def test_a_notebook_runs_as_a_batch_job(pigbook, jupyter, examples):
    done = subprocess.run([pigbook, "salaries.ipynb"], cwd=examples, capture_output=True, text=True)
    expected = [f"({','.join(map(str, row))})" for row in salaries()[1]]
    assert sorted(done.stdout.splitlines()) == sorted(expected), done.stderr


def test_the_data_is_what_the_generator_writes(tmp_path):
    subprocess.run(
        [sys.executable, NOTEBOOKS / "data/generate.py", "--folder", tmp_path], check=True
    )
    names = sorted(path.name for path in (NOTEBOOKS / "data").glob("*.?sv"))
    assert filecmp.cmpfiles(tmp_path, NOTEBOOKS / "data", names, shallow=False)[0] == names != []
