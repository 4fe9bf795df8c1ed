"""Generates pipelines of scripts, and works out their column lineage as it writes them."""

from dataclasses import dataclass, replace
from random import Random

# `x` loads as null.
VALUES = "x01230123"


@dataclass(frozen=True)
class Flow:
    """The loaded fields that a value is derived from, and those that only affect it."""

    direct: frozenset = frozenset()
    indirect: frozenset = frozenset()

    def __or__(self, other):
        return Flow(self.direct | other.direct, self.indirect | other.indirect)

    def as_indirect(self):
        return Flow(indirect=self.direct | self.indirect)


def union(flows):
    total = Flow()
    for flow in flows:
        total |= flow
    return total


@dataclass(frozen=True)
class Rows:
    """A relation or a bag. Every field is an int, and `rows` decides which rows there are."""

    name: str
    fields: tuple
    rows: Flow = Flow()

    def selected_by(self, flow):
        return replace(self, rows=self.rows | flow.as_indirect())


class Pipeline:
    """Has the texts of `scripts`, whose paths start with `$dir`, and the rows of their `files`."""

    def __init__(self, seed):
        self.random, self.seed = Random(seed), seed
        self.scripts, self.files, self.scalars, self.count = [[]], {}, [], 0
        # A CROSS gives its rows in no fixed order, so a later LIMIT must not depend on that order.
        self.has_cross = False
        steps = [self.foreach, self.group, self.block] * 3
        steps += [self.filter, self.split, self.top, self.distinct, self.rank, self.union]
        steps += [self.join, self.join, self.cross, self.cogroup, self.cube, self.scalar]
        steps += [self.macro, self.handoff, self.wrapped]
        self.result = self.load()
        for _ in range(self.random.randint(2, 6)):
            self.result = self.random.choice(steps)(self.result)
        self.scripts[-1].append(f"STORE {self.result.name} INTO '$dir/{seed}/out';")

    def name(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def define(self, text, fields, rows):
        name = self.name("r")
        self.scripts[-1].append(f"{name} = {text};")
        return Rows(name, tuple(fields), rows)

    def generate(self, source, items, rows, block=""):
        """Defines a FOREACH whose items are pairs of a text and the flows of its fields."""
        texts = [f"{text} AS ({', '.join(self.name('f') for _ in its)})" for text, its in items]
        body = f"GENERATE {', '.join(texts)}"
        text = f"FOREACH {source} {{ {block} {body}; }}" if block else f"FOREACH {source} {body}"
        return self.define(text, [flow for _, flows in items for flow in flows], rows)

    def field(self, rows):
        at = self.random.randrange(len(rows.fields))
        return f"${at}", rows.fields[at]

    def value(self, rows, depth=2):
        roll = self.random.random() if depth else 0
        if roll < 0.5:
            return self.field(rows)
        if roll < 0.55:
            return str(self.random.randrange(4)), Flow()
        if roll < 0.65 and self.scalars:
            return self.random.choice(self.scalars)
        (a, one), (b, other) = self.value(rows, depth - 1), self.value(rows, depth - 1)
        if roll < 0.85:
            form = self.random.choice(
                ["({} + {})", "({} * {})", "ABS({} - {})", "COALESCE({}, {})"]
            )
            return form.format(a, b), one | other
        test, chooses = self.condition(rows)
        form = self.random.choice(["({} ? {} : {})", "(CASE WHEN {} THEN {} ELSE {} END)"])
        return form.format(test, a, b), one | other | chooses.as_indirect()

    def condition(self, rows):
        (a, one), (b, other) = self.field(rows), self.value(rows, 1)
        if self.random.random() < 0.2:
            return f"{a} IS NOT NULL", one
        return f"{a} {self.random.choice(['>=', '<=', '!='])} {b}", one | other

    def load(self, width=None):
        path, width = self.name("in"), width or self.random.randint(3, 6)
        self.files[path] = [[self.random.choice(VALUES) for _ in range(width)] for _ in range(7)]
        schema = ", ".join(f"c{at}:int" for at in range(width))
        fields = [Flow(frozenset({(path, at)})) for at in range(width)]
        return self.define(f"LOAD '$dir/{self.seed}/{path}' AS ({schema})", fields, Flow())

    def foreach(self, rows):
        values = [self.value(rows) for _ in range(self.random.randint(1, 3))]
        return self.generate(rows.name, [(text, [flow]) for text, flow in values], rows.rows)

    def wrapped(self, rows):
        """Puts two values into a tuple or a bag, and takes one out again."""
        (a, one), (b, other) = self.value(rows), self.value(rows)
        form, taken, flow = self.random.choice(
            [
                ("TOTUPLE({}, {})", "$0.$1", other),
                ("TOBAG({}, {})", "FLATTEN($0)", one | other),
                ("TOBAG(TOTUPLE({}, {}))", "FLATTEN($0.$0)", one),
            ]
        )
        inner = f"(FOREACH {rows.name} GENERATE {form.format(f'(int) {a}', f'(int) {b}')})"
        return self.generate(inner, [(taken, [flow])], rows.rows)

    def filter(self, rows):
        test, flow = self.condition(rows)
        return self.define(
            f"FILTER {rows.name} BY {test}", rows.fields, rows.selected_by(flow).rows
        )

    def split(self, rows):
        (test, flow), names = self.condition(rows), [self.name("r"), self.name("r")]
        self.scripts[-1].append(
            f"SPLIT {rows.name} INTO {names[0]} IF {test}, {names[1]} OTHERWISE;"
        )
        return replace(rows.selected_by(flow), name=self.random.choice(names))

    def top(self, rows):
        key, flow = ("*", union(rows.fields)) if self.has_cross else self.field(rows)
        text = f"LIMIT (ORDER {rows.name} BY {key} DESC) 4"
        return self.define(text, rows.fields, rows.selected_by(flow).rows)

    def distinct(self, rows):
        chosen = rows.selected_by(union(rows.fields)).rows
        return self.define(f"DISTINCT {rows.name}", rows.fields, chosen)

    def rank(self, rows):
        key, flow = self.field(rows)
        items = [("(int) $0", [flow.as_indirect()]), ("$1", rows.fields[:1])]
        return self.generate(f"(RANK {rows.name} BY {key})", items, rows.selected_by(flow).rows)

    def union(self, rows):
        other = self.load(len(rows.fields))
        fields = [one | two for one, two in zip(rows.fields, other.fields, strict=True)]
        both = self.define(f"UNION {rows.name}, {other.name}", fields, rows.rows)
        return self.generate(
            both.name, [(f"${at}", [it]) for at, it in enumerate(fields)], rows.rows
        )

    def join(self, rows):
        other = self.load()
        (a, one), (b, two) = self.field(rows), self.field(other)
        kind = self.random.choice(["", "", " LEFT", " RIGHT", " FULL"])
        text = f"JOIN {rows.name} BY {a}{kind}, {other.name} BY {b}"
        return self.define(text, rows.fields + other.fields, rows.selected_by(one | two).rows)

    def cross(self, rows):
        other = self.top(self.load())
        self.has_cross = True
        text = f"CROSS {rows.name}, {other.name}"
        return self.define(text, rows.fields + other.fields, rows.rows | other.rows)

    def aggregate(self, bag):
        field, flow = self.field(bag)
        text, flow = self.random.choice(
            [
                *[(f"{name}({bag.name}.{field})", flow) for name in ["SUM", "MAX", "AVG", "COUNT"]],
                (f"COUNT({bag.name})", bag.fields[0]),
                (f"COUNT_STAR({bag.name})", Flow()),
                (f"SIZE({bag.name})", Flow()),
            ]
        )
        return f"(int) {text}", [flow | bag.rows]

    def grouped(self, rows):
        """Returns a GROUP, the flow of its key, its bag, and what decides its rows."""
        key, flow = self.value(rows, 1) if self.random.random() < 0.8 else ("0", Flow())
        grouped = self.define(f"GROUP {rows.name} BY {key}", [], Flow())
        return grouped.name, flow, replace(rows, rows=Flow()), rows.selected_by(flow).rows

    def group(self, rows):
        name, key, bag, chosen = self.grouped(rows)
        items = [("group", [key]), self.aggregate(bag), self.aggregate(bag)]
        return self.generate(name, self.random.sample(items, self.random.randint(1, 3)), chosen)

    def cogroup(self, rows):
        other = self.load()
        (a, one), (b, two) = self.field(rows), self.field(other)
        text = f"(COGROUP {rows.name} BY {a}, {other.name} BY {b})"
        bags = [replace(rows, rows=Flow()), other]
        items = [("group", [one | two]), *map(self.aggregate, bags)]
        return self.generate(text, items, rows.selected_by(one | two).rows)

    def cube(self, rows):
        values = [self.field(rows) for _ in range(3)]
        three = self.generate(rows.name, [(text, [flow]) for text, flow in values], rows.rows)
        a, b, measure = three.fields
        items = [("group.$1", [b]), ("(int) SUM(cube.$2)", [measure])]
        text = f"(CUBE {three.name} BY {self.random.choice(['CUBE', 'ROLLUP'])}($0, $1))"
        return self.generate(text, items, three.selected_by(a | b).rows)

    def block(self, rows):
        name, key, bag, chosen = self.grouped(rows)
        statements = []
        for _ in range(self.random.randint(1, 3)):
            text, after = self.nested(bag)
            bag = replace(after, name=self.name("n"))
            statements.append(f"{bag.name} = {text};")
        items = [("group", [key]), self.aggregate(bag)]
        if self.random.random() < 0.5:
            field, flow = self.field(bag)
            items[0], chosen = (f"FLATTEN({bag.name}.{field})", [flow]), chosen | bag.rows
        return self.generate(name, items, chosen, " ".join(statements))

    def nested(self, bag):
        (test, tested), (key, sorts) = self.condition(bag), self.field(bag)
        (a, one), (b, other) = self.value(bag, 1), self.value(bag, 1)
        computed = f"FOREACH {bag.name} GENERATE {a} AS x, {b} AS y"
        return self.random.choice(
            [
                (f"FILTER {bag.name} BY {test}", bag.selected_by(tested)),
                (f"ORDER {bag.name} BY {key}", bag.selected_by(sorts)),
                (f"LIMIT {bag.name} {10**6 if self.has_cross else 2}", bag),
                (f"DISTINCT {bag.name}", bag.selected_by(union(bag.fields))),
                (computed, replace(bag, fields=(one, other))),
            ]
        )

    def scalar(self, rows):
        source = self.filter(self.load())
        text, [flow] = self.aggregate(replace(source, rows=Flow()))
        total = self.generate(f"(GROUP {source.name} ALL)", [(text, [flow])], source.rows)
        self.scalars.append((f"{total.name}.$0", flow | source.rows))
        return self.foreach(rows)

    def macro(self, rows):
        name, (key, sorts), (value, flow) = self.name("m"), self.field(rows), self.field(rows)
        self.scripts[-1].append(
            f"DEFINE {name}(rows, least) RETURNS kept {{ high = FILTER $rows BY {key} >= $least; "
            f"$kept = FOREACH high GENERATE {value} AS v; }};"
        )
        return self.define(f"{name}({rows.name}, 1)", [flow], rows.selected_by(sorts).rows)

    def handoff(self, rows):
        """Stores the rows, and goes on in a new script that loads them."""
        path, has_schema = f"$dir/{self.seed}/{self.name('stored')}", self.random.random() < 0.5
        using = " USING PigStorage(',', '-schema')" if has_schema else ""
        self.scripts[-1].append(f"STORE {rows.name} INTO '{path}'{using};")
        self.scripts.append([])
        self.scalars = []
        schema = ", ".join(f"{self.name('f')}:int" for _ in rows.fields)
        rest = using if has_schema else f" AS ({schema})"
        return self.define(f"LOAD '{path}'{rest}", rows.fields, rows.rows)
