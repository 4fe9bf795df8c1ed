"""Column lineage misses nothing, and lists nothing more than is there, for generated scripts.

LINEAGE_SEEDS sets the number of scripts of each kind.
"""

import json
import os
import re
import subprocess
from random import Random

import pytest
from traced_scripts import VALUES, Flow, Pipeline

from scripts import Script

SEEDS = int(os.environ.get("LINEAGE_SEEDS", 40))
BATCH = 40
BATCHES = [range(start, min(start + BATCH, SEEDS)) for start in range(0, SEEDS, BATCH)]


@pytest.fixture
def run(pigbook, tmp_path):
    def run(*words, check=True):
        done = subprocess.run([pigbook, *words], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0 or not check, done.stderr[-3000:]
        assert "panicked" not in done.stderr
        return done

    return run


def write(folder, files):
    folder.mkdir(parents=True)
    for name, rows in files.items():
        (folder / name).write_text("".join("\t".join(row) + "\n" for row in rows))


def stored(folder):
    texts = [path.read_text(errors="replace") for path in sorted(folder.glob("part-*"))]
    return [line.split("\t") for line in "".join(texts).split("\n")[:-1]]


def flow(inputs):
    """Returns the fields of generated files that some of lineage's entries lead back to."""
    found = {"DIRECT": set(), "INDIRECT": set()}
    for it in [origin for entry in inputs for origin in entry["origins"] or [entry]]:
        # A constant that one script stores and another loads has no origin.
        if "/stored" not in it["dataset"]:
            found[it["type"]].add((it["dataset"].rsplit("/")[-1], int(it["field"][1:])))
    return Flow(frozenset(found["DIRECT"]), frozenset(found["INDIRECT"]))


def changed(files, is_changed, new_value):
    return {
        name: [
            [
                new_value(name, at, old) if is_changed(name, at) else old
                for at, old in enumerate(row)
            ]
            for row in rows
        ]
        for name, rows in files.items()
    }


@pytest.mark.parametrize("seeds", BATCHES, ids=str)
def test_lineage_is_what_the_generator_knows_and_nothing_else_matters(run, tmp_path, seeds):
    pipelines = {seed: Pipeline(seed) for seed in seeds}
    (tmp_path / "scripts").mkdir()
    for seed, pipeline in pipelines.items():
        for at, statements in enumerate(pipeline.scripts):
            (tmp_path / f"scripts/{seed}-{at}.pig").write_text("\n".join(statements))
    outputs = json.loads(run("lineage", "--format", "json", "scripts").stdout)["outputs"]
    outputs = {output["stored"]: output for output in outputs}

    random, calls, variants = Random(seeds.start), [], []
    for seed, pipeline in pipelines.items():
        output, known = outputs[f"${{dir}}/{seed}/out"], pipeline.result
        fields, rows = [flow(it["inputs"]) for it in output["fields"]], flow(output["rows"])
        assert (fields, rows) == (list(known.fields), known.rows), pipeline.scripts

        # Each variant changes all that is outside one field's lineage. `inside` is the control.
        def variant(folder, listed, is_inside, seed=seed, pipeline=pipeline):
            files = changed(
                pipeline.files,
                lambda *field: (field in listed) == is_inside,
                lambda name, at, old: random.choice([it for it in VALUES if it != old]),
            )
            write(tmp_path / folder / str(seed), files)
            scripts = range(len(pipeline.scripts))
            calls.extend(f"exec -param dir={folder} scripts/{seed}-{at}.pig" for at in scripts)

        variant("original", set(), True)
        variant("inside", fields[0].direct, True)
        for at in random.sample(range(len(fields)), min(len(fields), 3)):
            listed = fields[at] | rows
            variant(f"outside{at}", listed.direct | listed.indirect, False)
            variants.append((seed, at))
    (tmp_path / "all.pig").write_text("\n".join(calls))
    run("all.pig")

    def column(folder, seed, at):
        return sorted(row[at] for row in stored(tmp_path / folder / str(seed) / "out"))

    for seed, at in variants:
        assert column(f"outside{at}", seed, at) == column("original", seed, at), (seed, at)
    differing = [seed for seed in seeds if column("inside", seed, 0) != column("original", seed, 0)]
    assert len(differing) >= len(seeds) // 3


def loaded_names(clause):
    """Returns the names in the AS clause of a LOAD, without those that are nested in its fields."""
    fields = clause.removeprefix(" AS (")
    while (flatter := re.sub(r"\([^()]*\)", "", fields)) != fields:
        fields = flatter
    return [re.match(r" ?(\w*)", field)[1] for field in fields.split(",")]


def covers(entry, path, names, position):
    """Returns whether one of lineage's entries names a field, whose file has the given names."""
    first, is_rest = re.fullmatch(r"(.*?)(\.\.)?", entry["field"]).groups()
    first = names.index(first) if first in names else int(first[1:])
    return entry["dataset"] == path and (position == first or bool(is_rest) and position > first)


@pytest.mark.parametrize("seeds", BATCHES, ids=str)
def test_nothing_is_missed_with_maps_untyped_fields_and_ragged_rows(run, tmp_path, seeds):
    random, compared = Random(seeds.start), 0
    for seed in seeds:
        script = Script(seed)
        *statements, _, dump = script.statements
        text = "\n".join([*statements, f"STORE {dump[5:-1]} INTO 'out';"])
        text = re.sub(r"(LOAD|INTO) '", r"\1 '$dir/", text)
        (tmp_path / "script.pig").write_text(text)
        files = {name: [it.split("\t") for it in lines] for name, lines in script.files.items()}
        write(tmp_path / f"{seed}", files)
        # The generator also writes scripts that Pig refuses, or that fail on their data.
        if run("-p", f"dir={seed}", "script.pig", check=False).returncode:
            continue
        traced = run("lineage", "--format", "json", "-p", "dir=.", "script.pig")
        [output] = json.loads(traced.stdout)["outputs"]
        at = random.randrange(len(output["fields"]))
        entries = output["fields"][at]["inputs"] + output["rows"]
        schemas = dict(re.findall(r"LOAD '\$dir/(\S+)'(.*)", text))

        def is_outside(name, position, entries=entries, schemas=schemas):
            names = loaded_names(schemas[name])
            own = [it for it in entries if it["dataset"] == f"./{name}"]
            return not any(covers(it, f"./{name}", names, position) for it in own)

        def other_value(name, position, _, files=files):
            return random.choice([row[position] for row in files[name] if len(row) > position])

        write(tmp_path / f"{seed}-changed", changed(files, is_outside, other_value))
        if run("-p", f"dir={seed}-changed", "script.pig", check=False).returncode:
            continue
        end = None if output["fields"][at]["name"].endswith("..") else at + 1
        original, again = (
            sorted(row[at:end] for row in stored(tmp_path / folder / "out"))
            for folder in [f"{seed}", f"{seed}-changed"]
        )
        assert again == original, f"seed {seed}, field {at}\n{text}"
        compared += 1
    assert compared >= len(seeds) // 2
