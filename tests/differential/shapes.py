"""Generates scripts with the shapes that the optimiser rewrites into joins, or filters by keys."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from expressions import Expressions, reachable
from schemas import Field, Type, lines

from scripts import Relation, Script, side_by_side

KEY_TYPES = ("int", "int", "long", "chararray", "bytearray")
PATTERNS = ("a|b|ab", "a.*|.*b", ".*a.*b.*", "1|2|zz top", "a.*b|")


class JoinScript(Script):
    def operators(self) -> list[Callable[[Relation], Relation | None]]:
        shapes = [self.semi_join, self.beside_flatten, self.either_side, self.with_totals]
        others = [self.bag_passed_on, self.join, self.filter, self.foreach, self.union, self.scalar]
        return [*shapes * 3, self.semi_join, self.bag_passed_on, *others]

    def load(self, first: Type | None = None) -> Relation:
        if first is None and self.chance(0.15):
            return super().load()
        kinds = [Type(self.random.choice((*KEY_TYPES, "double"))) for _ in range(3)]
        return self.load_of([first, *kinds[1:]] if first else kinds)

    def load_of(self, kinds: list[Type]) -> Relation:
        fields, path = [Field(self.name("f"), it) for it in kinds], f"{self.name('in')}.tsv"
        self.files[path] = [it for _ in "ab" for it in lines(self.random, fields, is_ragged=False)]
        text = f"LOAD '{path}' AS ({', '.join(map(str, fields))})"
        loaded = self.define(text, Relation("", tuple(fields), rows=14))
        return self.filter(loaded) if self.chance(0.2) else loaded

    def finish(self, relation: Relation) -> Relation:
        """Counts the equal rows, which shows them all, but not their order."""
        keys = [it.name for it in relation.readable() if it.type.name in (*KEY_TYPES, "double")]
        if not keys or self.chance(0.25):
            return relation
        clause = f"({', '.join(keys)})" if keys[1:] else keys[0]
        groups = self.define(f"GROUP {relation.alias} BY {clause}", relation)
        return self.define(f"FOREACH {groups.alias} GENERATE group, COUNT_STAR($1)", relation)

    def cogrouped(self, relation: Relation, others: int) -> tuple[Relation, list[Field]] | None:
        """Returns a group of the relation and some new ones, and its bags."""
        simple = [it for it in relation.readable() if it.type.is_simple]
        if not simple or not relation.has_schema or relation.rows > 200:
            return None
        keys = self.random.sample(simple, min(len(simple), self.random.choice((1, 1, 1, 2))))
        value = Type(self.random.choice(("int", "double", "chararray")))
        inputs = [(relation, [it.name for it in keys])]
        for _ in range(others):
            other = self.load_of([*(it.type for it in keys), value])
            inputs.append((other, [it.name for it in other.fields[: len(keys)]]))
        self.random.shuffle(inputs)
        clauses = [
            f"{it.alias} BY " + (f"({', '.join(names)})" if names[1:] else names[0])
            for it, names in inputs
        ]
        bags = [Field(it.alias, Type("bag", it.fields)) for it, _ in inputs]
        return self.define(f"COGROUP {', '.join(clauses)}", Relation("", tuple(bags))), bags

    def aggregate(self, bag: Field) -> Field:
        if self.chance(0.15):
            at = self.random.randrange(len(bag.type.fields))
            if bag.type.fields[at].type.name in KEY_TYPES:
                call = f"COUNT(org.apache.pig.builtin.Distinct({bag.name}.${at}))"
                return Field(call, Type("long"))
        return self.random.choice(reachable(bag)[1:])

    def bag_test(self, bags: list[Field]) -> str:
        bag, roll = self.random.choice(bags), self.random.random()
        if roll < 0.15:
            word = self.random.choice(("AND", "OR"))
            return f"({self.bag_test(bags)} {word} {self.bag_test(bags)})"
        if roll < 0.5:
            return f"{self.random.choice(('', 'NOT '))}IsEmpty({bag.name})"
        if roll < 0.85:
            count = self.random.choice(("COUNT", "COUNT_STAR", "SIZE"))
            test = self.random.choice(("== 0", "> 0", ">= 1", "< 2", "!= 0", "> 1", "!= 1"))
            return f"{count}({bag.name}) {test}"
        return Expressions(self.random, [self.aggregate(bag)], []).condition(0)

    def flattened(self, groups: Relation, bags: list[Field], aggregates: int) -> Relation:
        bag, block = self.random.choice(bags), ""
        values = [self.aggregate(self.random.choice(bags)) for _ in range(aggregates)]
        if self.chance(0.25):
            inner = Expressions(self.random, Relation("", bag.type.fields).readable(), [])
            alias = self.name("n")
            block = f"{alias} = FILTER {bag.name} BY {inner.condition(1)};"
            bag = Field(alias, bag.type)
            values += [self.aggregate(bag)] * self.chance(0.5)
        fields = [Field(self.name("f"), it.type) for it in (*bag.type.fields, *values)]
        width = len(bag.type.fields)
        items = [f"FLATTEN({bag.name}) AS ({', '.join(it.name for it in fields[:width])})"]
        items += [
            f"{it.name} AS {new.name}" for it, new in zip(values, fields[width:], strict=True)
        ]
        text = f"GENERATE {', '.join(items)}"
        text = f"{{ {block} {text}; }}" if block else text
        return self.define(f"FOREACH {groups.alias} {text}", Relation("", tuple(fields), rows=20))

    def semi_join(self, relation: Relation) -> Relation | None:
        if (found := self.cogrouped(relation, self.random.choice((1, 1, 1, 2)))) is None:
            return None
        groups, bags = found
        groups = self.define(f"FILTER {groups.alias} BY {self.bag_test(bags)}", groups)
        return self.flattened(groups, bags, self.random.choice((0, 0, 1)))

    def beside_flatten(self, relation: Relation) -> Relation | None:
        if (found := self.cogrouped(relation, self.random.choice((0, 0, 1)))) is None:
            return None
        flat = self.flattened(*found, self.random.randint(1, 2))
        return self.filter(flat) if self.chance(0.5) else flat

    def bag_passed_on(self, relation: Relation) -> Relation | None:
        if (found := self.cogrouped(relation, self.random.choice((0, 1)))) is None:
            return None
        groups, bags = found
        value, names = self.aggregate(self.random.choice(bags)), [it.name for it in bags]
        total = Field(self.name("f"), value.type)
        text = f"FOREACH {groups.alias} GENERATE {', '.join(names)}, {value.name} AS {total.name}"
        groups = self.define(text, groups)
        test = Expressions(self.random, [total], []).condition(0)
        groups = self.define(f"FILTER {groups.alias} BY {test}", groups)
        if self.chance(0.5):
            return self.flattened(groups, bags, self.random.choice((0, 1)))
        value = self.aggregate(self.random.choice(bags))
        fields = (total, Field(self.name("f"), value.type))
        text = f"FOREACH {groups.alias} GENERATE {total.name}, {value.name} AS {fields[1].name}"
        return self.define(text, Relation("", fields))

    def either_side(self, relation: Relation) -> Relation | None:
        """Joins, and then filters by alternatives that each read both sides."""
        if (joined := self.join(relation)) is None or not joined.has_schema:
            return joined
        fields, width = joined.readable(), len(relation.fields)

        def test(side: list[Field]) -> str:
            texts = [it.name for it in side if it.type.name == "chararray"]
            if texts and self.chance(0.4):
                return f"({self.random.choice(texts)} MATCHES '{self.random.choice(PATTERNS)}')"
            return Expressions(self.random, side, []).condition(0)

        common = [test(fields)] * self.chance(0.5)
        parts = [[test(fields[:width]), test(fields[width:])] for _ in range(3)]
        parts = [[it for it in part if self.chance(0.85)] + common for part in parts]
        text = " OR ".join(f"({' AND '.join(part)})" for part in parts if part)
        return self.define(f"FILTER {joined.alias} BY {text}", joined) if text else joined

    def with_totals(self, relation: Relation) -> Relation | None:
        """Joins to the aggregates of another relation."""
        if (found := self.join_partner(relation)) is None or not relation.has_schema:
            return None
        key, other = found
        value = self.aggregate(Field(other.alias, Type("bag", other.fields)))
        fields = (Field(self.name("f"), other.fields[0].type), Field(self.name("f"), value.type))
        groups = self.define(f"GROUP {other.alias} BY $0", other)
        items = f"group AS {fields[0].name}, {value.name} AS {fields[1].name}"
        totals = self.define(
            f"FOREACH {groups.alias} GENERATE {items}", replace(other, fields=fields)
        )
        side = self.random.choice(("", "", " LEFT", " RIGHT"))
        text = f"JOIN {relation.alias} BY {key.name}{side}, {totals.alias} BY $0"
        return self.define(text, side_by_side(relation, totals, 1))
