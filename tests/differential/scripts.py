"""Generates random scripts whose results do not depend on any order that Pig leaves undefined."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random

from expressions import Expressions, reachable
from schemas import Field, Type, lines, loaded_type

BYTES = Type("bytearray")


@dataclass(frozen=True)
class Relation:
    alias: str
    fields: tuple[Field, ...]
    # If this is false, `fields` lists the positions that the rows are likely to have.
    has_schema: bool = True
    # An estimate of the row count, used to keep joins small.
    rows: int = 8

    def readable(self) -> list[Field]:
        """Returns the fields, with `$n` in place of any name that is missing or repeated."""
        names = [field.name for field in self.fields]
        return [
            it if it.name and names.count(it.name) == 1 else Field(f"${at}", it.type)
            for at, it in enumerate(self.fields)
        ]


class Script:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.files: dict[str, list[str]] = {}
        self.statements: list[str] = []
        self.scalars: list[Field] = []
        self.count = 0
        relation, operators = self.load(), self.operators()
        for _ in range(self.random.randint(2, 5)):
            relation = self.random.choice(operators)(relation) or relation
        relation = self.finish(relation)
        self.statements += [f"DESCRIBE {relation.alias};", f"DUMP {relation.alias};"]

    def operators(self) -> list[Callable[[Relation], Relation | None]]:
        return [
            *[self.foreach] * 5,
            *[self.filter, self.group, self.group, self.join] * 2,
            *[self.block, self.block, self.cogroup, self.cross, self.union, self.union],
            *[self.distinct, self.top, self.rank, self.cube, self.split, self.scalar],
        ]

    def finish(self, relation: Relation) -> Relation:
        return relation

    def name(self, prefix: str) -> str:
        self.count += 1
        return f"{prefix}{self.count}"

    def define(self, text: str, like: Relation) -> Relation:
        alias = self.name("r")
        self.statements.append(f"{alias} = {text};")
        return replace(like, alias=alias)

    def expressions(self, relation: Relation) -> Expressions:
        fields = relation.readable()
        by_position = [Field(f"${at}", it.type) for at, it in enumerate(fields)]
        return Expressions(self.random, fields if self.chance(0.8) else by_position, self.scalars)

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def load(self, first: Type | None = None) -> Relation:
        names = [self.name("f") for _ in range(self.random.randint(2, 4))]
        style = self.random.choice(("typed",) * 5 + ("named", "bare")) if first is None else "typed"
        types = [loaded_type(self.random, it) if style == "typed" else BYTES for it in names]
        types[0] = first or types[0]
        fields = [Field(*pair) for pair in zip(names, types, strict=True)]
        path = f"{self.name('in')}.tsv"
        self.files[path] = lines(self.random, fields, is_ragged=self.chance(0.4))
        if style == "bare":
            return self.define(
                f"LOAD '{path}'", Relation("", (Field("", BYTES),) * len(names), False)
            )
        return self.define(
            f"LOAD '{path}' AS ({', '.join(map(str, fields))})", Relation("", tuple(fields))
        )

    def item(self, expressions: Expressions) -> tuple[str, list[Field]]:
        """Returns the text of one GENERATE item, and the fields that it produces."""
        random, name = self.random, self.name("f")
        bags = [it for it in expressions.values if it.type.name == "bag"]
        roll = random.random()
        if roll < 0.25 and bags:
            bag = random.choice(bags)
            fields = [Field(self.name("f"), it.type) for it in bag.type.fields]
            if self.chance(0.5):
                return f"FLATTEN({bag.name})", [Field("", it.type) for it in fields]
            return f"FLATTEN({bag.name}) AS ({', '.join(it.name for it in fields)})", fields
        if roll < 0.5:
            value = random.choice(expressions.values)
            return f"{value.name} AS {name}", [Field(name, value.type)]
        kind = expressions.kind()
        if roll < 0.62 and kind != "bytearray":
            a, b, inner = expressions.of(kind, 1), expressions.of(kind, 1), Field("", Type(kind))
            text, made = random.choice(
                (
                    (f"TOTUPLE({a}, {b})", Type("tuple", (inner, inner))),
                    (f"TOBAG({a}, {b})", Type("bag", (inner,))),
                    (f"TOMAP('k', {a})", Type("map", (inner,))),
                    (
                        f"TOKENIZE({expressions.of('chararray', 1)})",
                        Type("bag", (Field("", Type("chararray")),)),
                    ),
                )
            )
            return f"{text} AS {name}", [Field(name, made)]
        return f"{expressions.of(kind)} AS {name}", [Field(name, Type(kind))]

    def generate(
        self, expressions: Expressions, first: list[tuple[str, list[Field]]]
    ) -> tuple[str, tuple[Field, ...]]:
        items = first + [self.item(expressions) for _ in range(self.random.randint(1, 3))]
        fields = tuple(field for _, made in items for field in made)
        return "GENERATE " + ", ".join(text for text, _ in items), fields

    def foreach(self, relation: Relation) -> Relation:
        first = []
        if relation.has_schema and self.chance(0.3):
            start = self.random.randrange(len(relation.fields))
            first = [
                self.random.choice(
                    (("*", list(relation.fields)), (f"${start} ..", list(relation.fields[start:])))
                )
            ]
        text, fields = self.generate(self.expressions(relation), first)
        return self.define(
            f"FOREACH {relation.alias} {text}", Relation("", fields, rows=relation.rows)
        )

    def block(self, relation: Relation) -> Relation | None:
        if not any(it.type.name == "bag" for it in relation.fields):
            relation = self.group(relation, aggregated=False) or relation
        bags = [it for it in relation.readable() if it.type.name == "bag"]
        if not bags:
            return None
        bag, steps = self.random.choice(bags), []
        for _ in range(self.random.randint(1, 3)):
            items, alias, kind = Relation("", bag.type.fields), self.name("n"), bag.type
            inner = Expressions(self.random, items.readable(), [])
            form = self.random.choice(("filter", "filter", "distinct", "top", "foreach", "project"))
            if form == "distinct" and all(it.type.is_comparable for it in items.fields):
                steps.append(f"{alias} = DISTINCT {bag.name};")
            elif form == "top" and (keys := self.total_order(items)):
                steps.append(f"{alias}s = ORDER {bag.name} BY {keys}; {alias} = LIMIT {alias}s 2;")
            elif form == "foreach":
                text, fields = self.generate(inner, [])
                steps.append(f"{alias} = FOREACH {bag.name} {text};")
                kind = Type("bag", fields)
            elif form == "project":
                at = self.random.randrange(len(items.fields))
                steps.append(f"{alias} = {bag.name}.${at};")
                kind = Type("bag", (items.fields[at],))
            else:
                steps.append(f"{alias} = FILTER {bag.name} BY {inner.condition(1)};")
            bag = Field(alias, kind)
        value, name = self.random.choice(reachable(bag)), self.name("f")
        outer = Expressions(self.random, [*relation.readable(), bag], [])
        text, fields = self.generate(
            outer, [(f"{value.name} AS {name}", [Field(name, value.type)])]
        )
        return self.define(
            f"FOREACH {relation.alias} {{ {' '.join(steps)} {text}; }}", Relation("", fields)
        )

    def filter(self, relation: Relation) -> Relation:
        return self.define(
            f"FILTER {relation.alias} BY {self.expressions(relation).condition()}", relation
        )

    def split(self, relation: Relation) -> Relation:
        aliases = [self.name("r") for _ in range(3)]
        tests = [f"{it} IF {self.expressions(relation).condition(1)}" for it in aliases[:2]]
        self.statements.append(
            f"SPLIT {relation.alias} INTO {', '.join(tests)}, {aliases[2]} OTHERWISE;"
        )
        if self.chance(0.5):
            return replace(relation, alias=self.random.choice(aliases))
        return self.define(f"UNION {', '.join(self.random.sample(aliases, 2))}", relation)

    def key(self, relation: Relation) -> Field | None:
        if self.chance(0.2):
            kind = self.random.choice(("int", "chararray"))
            return Field(self.expressions(relation).of(kind, 1), Type(kind))
        keys = [it for it in relation.readable() if it.type.is_simple]
        return self.random.choice(keys) if keys else None

    def group(self, relation: Relation, aggregated: bool = True) -> Relation | None:
        keys = list(
            {
                key.name: key
                for _ in range(self.random.choice((0, 1, 1, 1, 2)))
                if (key := self.key(relation))
            }.values()
        )
        clause, kind = "ALL", Type("chararray")
        if keys:
            clause = f"BY ({keys[0].name}, {keys[1].name})" if keys[1:] else f"BY {keys[0].name}"
            kind = (
                keys[0].type
                if len(keys) == 1
                else Type("tuple", tuple(Field("", it.type) for it in keys))
            )
        fields = (Field("group", kind), Field(relation.alias, Type("bag", relation.fields)))
        grouped = self.define(f"GROUP {relation.alias} {clause}", Relation("", fields))
        return self.foreach(grouped) if aggregated and self.chance(0.7) else grouped

    def join_partner(self, relation: Relation) -> tuple[Field, Relation] | None:
        """Returns a key of the relation, and a new relation whose first field can join on it."""
        key = self.key(relation)
        if key is None or relation.rows > 40:
            return None
        other = {"int": "long", "bytearray": "int", "float": "double"}.get(
            key.type.name, key.type.name
        )
        return key, self.load(Type(other) if self.chance(0.2) else key.type)

    def cogroup(self, relation: Relation) -> Relation | None:
        if (found := self.join_partner(relation)) is None:
            return None
        key, other = found
        inner = " INNER" if self.chance(0.2) else ""
        bags = [Field(it.alias, Type("bag", it.fields)) for it in (relation, other)]
        kind = other.fields[0].type
        text = f"COGROUP {relation.alias} BY {key.name}{inner}, {other.alias} BY $0"
        return self.define(text, Relation("", (Field("group", kind), *bags)))

    def join(self, relation: Relation) -> Relation | None:
        if (found := self.join_partner(relation)) is None:
            return None
        key, other = found
        side = self.random.choice(
            ("", "", " LEFT", *((" RIGHT", " FULL") if relation.has_schema else ()))
        )
        using = " USING 'replicated'" if side in ("", " LEFT") and self.chance(0.2) else ""
        text = f"JOIN {relation.alias} BY {key.name}{side}, {other.alias} BY $0{using}"
        return self.define(text, side_by_side(relation, other, 2))

    def cross(self, relation: Relation) -> Relation | None:
        if relation.rows > 8:
            return None
        other = self.load()
        return self.define(
            f"CROSS {relation.alias}, {other.alias}", side_by_side(relation, other, 8)
        )

    def union(self, relation: Relation) -> Relation | None:
        if not relation.has_schema:
            return self.define(f"UNION {relation.alias}, {self.filter(relation).alias}", relation)
        wider = {"int": "long", "long": "double", "float": "double", "bytearray": "chararray"}
        fields = [
            Field(
                it.name.split("::")[-1] or self.name("f"),
                Type(wider[it.type.name])
                if it.type.name in wider and self.chance(0.3)
                else it.type,
            )
            for it in relation.fields
        ]
        if len({it.name for it in fields}) < len(fields) or not all(map(is_declarable, fields)):
            return None
        by_name = all(it.name and "::" not in it.name for it in relation.fields) and self.chance(
            0.4
        )
        added = [Field(self.name("f"), Type("int"))] if by_name else []
        loaded = self.random.sample(fields, len(fields)) + added if by_name else fields
        path = f"{self.name('in')}.tsv"
        self.files[path] = lines(self.random, loaded, is_ragged=False)
        other = self.define(f"LOAD '{path}' AS ({', '.join(map(str, loaded))})", relation)
        merged = [
            Field(new.name if old.name == new.name else "", new.type)
            for old, new in zip(relation.fields, fields, strict=True)
        ]
        text = f"UNION {'ONSCHEMA ' * by_name}{relation.alias}, {other.alias}"
        return self.define(text, Relation("", (*merged, *added), rows=relation.rows + 8))

    def distinct(self, relation: Relation) -> Relation | None:
        if not all(it.type.is_comparable for it in relation.fields):
            return None
        return self.define(f"DISTINCT {relation.alias}", relation)

    def total_order(self, relation: Relation) -> str | None:
        if not relation.has_schema or not all(it.type.is_simple for it in relation.fields):
            return None
        keys = self.random.sample(relation.readable(), len(relation.fields))
        return ", ".join(it.name + self.random.choice(("", " DESC")) for it in keys)

    def top(self, relation: Relation) -> Relation | None:
        if (keys := self.total_order(relation)) is None:
            return None
        ordered = self.define(f"ORDER {relation.alias} BY {keys}", relation)
        return self.define(f"LIMIT {ordered.alias} {self.random.randint(1, 5)}", relation)

    def rank(self, relation: Relation) -> Relation | None:
        keys = [it.name for it in relation.readable() if it.type.is_simple]
        if not keys or not relation.has_schema:
            return None
        clause = self.random.choice(keys) + self.random.choice(
            ("", " DESC", " DENSE", " DESC DENSE")
        )
        fields = (Field(f"rank_{relation.alias}", Type("long")), *relation.fields)
        return self.define(f"RANK {relation.alias} BY {clause}", replace(relation, fields=fields))

    def cube(self, relation: Relation) -> Relation | None:
        keys = [
            it.name
            for it in relation.readable()
            if it.type.name == "chararray" and "$" not in it.name
        ]
        if not keys or not all(it.name for it in relation.fields):
            return None
        method = self.random.choice(("CUBE", "ROLLUP"))
        text = f"CUBE {relation.alias} BY {method}({', '.join(keys[:2])})"
        fields = (*[Field("", Type("chararray"))] * len(keys[:2]), Field("", Type("long")))
        cube = self.define(text, relation)
        return self.define(
            f"FOREACH {cube.alias} GENERATE FLATTEN(group), COUNT_STAR(cube)", Relation("", fields)
        )

    def scalar(self, relation: Relation) -> Relation:
        bag = Field(relation.alias, Type("bag", relation.fields))
        value = self.random.choice(reachable(bag)[1:])
        total = self.define(
            f"FOREACH (GROUP {relation.alias} ALL) GENERATE {value.name} AS v", relation
        )
        self.scalars = [Field(f"{total.alias}.v", value.type)] * 3
        result = self.random.choice((self.filter, self.foreach))(relation)
        self.scalars = []
        return result


def side_by_side(left: Relation, right: Relation, growth: int) -> Relation:
    sides = [(side.alias, field) for side in (left, right) for field in side.fields]
    if not (left.has_schema and right.has_schema):
        return Relation("", (Field("", BYTES),) * len(sides), False, left.rows * growth)
    fields = tuple(Field(it.name and f"{alias}::{it.name}", it.type) for alias, it in sides)
    return Relation("", fields, rows=left.rows * growth)


def is_declarable(field: Field) -> bool:
    if field.type.name == "map":
        return True
    is_plain = field.name not in ("", "group") and "::" not in field.name
    return is_plain and all(map(is_declarable, field.type.fields))
