"""Scripts that apply each operation to awkward values, on which an engine's own rules differ."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import product
from random import Random

NUMBER_TEXTS = [
    *("", "0", "-0", "+3", "007", " 7", "7 ", "\x017\x1f", "- 7", "-", ".", "1.", ".5", "-.5e1"),
    *("2.5", "-2.5", "1e3", "1E+3", "1e", "1e400", "-1e400", "1e-400", "1_000", "1,5", "0x10", "٣"),
    *("0x1p3", "-0X1.8P-1f", "4L", "4l ", " 4L", "4.5L", "4LL", "1.5f", "1.5ff", "1.5D", "1.5df"),
    *("NaN", "-NaN", "nan", "NaNf", "Infinity", "-Infinity", "inf", "true", "TRUE", " true", "1 2"),
    *("2147483647", "2147483647.9", "2147483648", "2147483649", "-2147483648", "-2147483648.9"),
    *("-2147483649", "9223372036854775807", "9223372036854775808", " 9007199254740993", "1e19"),
    *("-9223372036854775808", "-9223372036854775809", "-1e19", "16777217", "3.4e38", "3.5e38"),
]
INTS = ["", "0", "1", "-1", "7", "-7", "2", "2147483647", "-2147483648", "65536"]
LONGS = [*INTS, "9223372036854775807", "-9223372036854775808", "9007199254740993"]
REALS = ["", "0.0", "-0.0", "1.5", "-1.5", "0.5", "-0.5", "2.5", "NaN", "Infinity", "-Infinity"]
REALS += ["3e9", "1e-4", "0.1", "-7"]
BIG = ["", "0", "0.00", "1", "1.0", "-2.75", "1E+3", "1e-8", "12345678901.25", "-0.5"]
TEXTS = [
    "",
    "a",
    "A",
    "ab",
    "b a b",
    " a ",
    "\x01a\x1f",
    "é",
    "ß",
    "İ",
    "ΟΔΟΣ Σ",
    "ǆ",
    "😀",
    "a😀b",
]
TEXTS += [
    "\uffed",
    "\ue000",
    "\U0010ffff",
    "it's",
    'say "a,b"',
    "a\\b",
    "a.b",
    "%_",
    "a\u2028b",
    "a\0b",
]
DATES = [
    *("", "x", "2020", "2020-2", "2020-02-29", "2021-02-29", "2020-060", "2021-366", "2020-W53-7"),
    *(
        "2021-W53",
        "2020-W01-8",
        "2020-01-31T",
        "2020-01-31T24",
        "2020-01-31T1.5",
        "2020-01-31 10:00",
    ),
    *(
        "2020-1-31 10:00",
        "2020-01-31T10:30.25Z",
        "2020-01-31T10:30:59,123456789+05:30",
        "0001-01-01",
    ),
    *("2020-01-31T23:59:60", "2020-12-31T23:00-0130", "2020-03-01T00:00+01:02:03.4", "-0044-03-15"),
    *("1969-12-31T23:59:59.999Z", "12020-01-01", "2024-02-29T00:00+14", "2023-03-01T00:00+24"),
]
HOSTILE = ["'", "''", "\\", "\\'", "\\\\'", "a'; DROP TABLE t; --", '"', "`", "\t\n\r", "\x01\x7f"]
HOSTILE += ["${java:user.home}", "$1", "/* */", "%s{}", "\\u0041", "\t\\''", "'''", "é😀", "\0"]

# A script's name, its input's lines, and its statements. They read `in`, and store `out`.
Edge = tuple[str, list[str], str]


def quoted(text: str) -> str:
    """Returns Pig's literal for any text."""
    plain = (it if it.isalnum() or ord(it) > 127 else f"\\u{ord(it):04x}" for it in text)
    return f"'{''.join(plain)}'"


def named(expressions: str) -> str:
    """Gives a name of its own to each expression of a list."""
    depth, items = 0, [""]
    for token in re.findall(r"'[^']*'|.", expressions):
        depth += (token == "(") - (token == ")")
        items[-1:] = [items[-1], ""] if token == "," and depth == 0 else [items[-1] + token]
    return ",".join(f"{item} AS c{at}" for at, item in enumerate(items))


def each(name: str, rows: list[str], schema: str, expressions: list[str]) -> Iterator[Edge]:
    for expression in expressions:
        script = f"a = LOAD 'in' AS ({schema}); out = FOREACH a GENERATE *, {named(expression)};"
        yield f"{name}: {expression}", rows, script


def pairs(values: list[str]) -> list[str]:
    return ["\t".join(pair) for pair in product(values, repeat=2)]


def operators() -> Iterator[Edge]:
    compared = "(x < y ? 1 : 0), (x == y ? 1 : 0), (x >= y ? 1 : 0)"
    for kind, values in (("int", INTS), ("long", LONGS), ("float", REALS), ("double", REALS)):
        casts = "(int)x, (long)x, (float)x, (double)x, (x > 0 ? 1 : 0), (x <= 0 ? 1 : 0), "
        casts += "(x < 0 ? 1 : 0)"
        expressions = [f"x + y, x - y, x * y, x / y, -x, ABS(x), x / 2, {compared}, {casts}"]
        expressions += (
            ["x % y"] if values is not REALS else ["ROUND(x), FLOOR(x), CEIL(x), SQRT(x)"]
        )
        expressions += ["ROUND_TO(x, 0), ROUND_TO(x, 3), ROUND_TO(x, -1, 0)"] * (values is REALS)
        yield from each(kind, pairs(values), f"x:{kind}, y:{kind}", expressions)
    big = [
        f"x + y, x - y, x * y, -x, ABS(x), (long)x, (double)x, (biginteger)x, {compared}",
        "x / y",
    ]
    yield from each("bigdecimal", pairs(BIG), "x:bigdecimal, y:bigdecimal", big)
    big = [f"x + y, x * y, x / y, (int)x, (float)x, {compared}"]
    yield from each("biginteger", pairs(LONGS), "x:biginteger, y:biginteger", big)
    searches = "INDEXOF(x, y), INDEXOF(x, y, 2), LAST_INDEX_OF(x, y), EqualsIgnoreCase(x, y)"
    texts = [f"{compared}, CONCAT(x, y), STARTSWITH(x, y), ENDSWITH(x, y)", searches]
    yield from each("chararray", pairs(TEXTS), "x:chararray, y:chararray", texts)
    yield from each("bytearray", pairs(TEXTS), "x, y", [f"{compared}, SIZE(x)"])
    spans = ", ".join(f"{it}Between(x, y)" for it in ("Years", "Months", "Days", "Seconds"))
    yield from each("datetime", pairs(DATES), "x:datetime, y:datetime", [f"{compared}, {spans}"])
    flags = pairs(["", "true", "false"])
    choices = "(x AND y ? 1 : 0), (x OR y ? 1 : 0), (x ? 1 : 2), "
    choices += "(CASE WHEN x THEN 1 WHEN y THEN 2 ELSE 3 END)"
    yield from each("boolean", flags, "x:boolean, y:boolean", [choices])


def functions() -> Iterator[Edge]:
    casts = "(int)x, (long)x, (float)x, (double)x, (boolean)x"
    yield from each("loaded", NUMBER_TEXTS, "x", [casts])
    yield from each("text", NUMBER_TEXTS, "x:chararray", [casts])
    random = Random(1)
    reals = [
        f"{random.uniform(-9, 9):.{random.randint(0, 16)}f}e{it}" for it in [*range(-9, 18)] * 8
    ]
    yield from each("printed", reals, "x:double", ["(float)x"])
    calls = [
        "UPPER(x), LOWER(x), TRIM(x), SIZE(x), TOKENIZE(x), TOKENIZE(x, '^-]\\\\')",
        "LTRIM(x), RTRIM(x), UCFIRST(x), LCFIRST(x)",
        "SUBSTRING(x, 0, 9), SUBSTRING(x, 4, 5), SUBSTRING(x, -1, 2), SUBSTRING(x, 2, 1)",
        "(x MATCHES 'a.b' ? 1 : 0), (x MATCHES '^a.b' ? 1 : 0), "
        "(x MATCHES 'a|b' ? 1 : 0), (x MATCHES '\\\\W+' ? 1 : 0), (x MATCHES '.' ? 1 : 0)",
        "(x MATCHES '(?i)[a-é]' ? 1 : 0), (x MATCHES '\\\\p{Alpha}\\\\s.*' ? 1 : 0), "
        "(x MATCHES '[^a&&[^b]]*' ? 1 : 0)",
        "REPLACE(x, '(a)|b', '<$1\\\\\\\\>'), REPLACE(x, '.', '\\\\$'), "
        "REGEX_EXTRACT(x, '(.)(b)', 1)",
        "REGEX_EXTRACT(x, '(a)?(b)', 1), REGEX_EXTRACT_ALL(x, '(a)?(.*)')",
        "STRSPLIT(x), STRSPLIT(x, 'b', -1), STRSPLIT(x, '[ab]', 2), STRSPLITTOBAG(x, 'a')",
        "TOMAP(x, 1, 'a', 2, 'zz', 3), TOBAG(x, 'k'), TOTUPLE(x, 1), BagToString(TOKENIZE(x), '-')",
    ]
    yield from each("text", TEXTS, "x:chararray", [it.replace("$", "\\u0024") for it in calls])
    maps = [
        "[zz#1,a#2,😀#1,b#,Aa#3,BB#4]",
        "[]",
        "[Aa#1,BB#2,Aa#3]",
        "",
        str([f"k{it}#1" for it in range(20)]).replace("'", ""),
    ]
    calls = ["BagToString(KEYSET(m)), BagToString(VALUELIST(m)), BagToString(VALUESET(m))"]
    yield from each("map", maps, "m:map[int]", calls)
    yield from each(
        "split", TEXTS, "x:chararray", ["(int)STRSPLIT(x, 'b').$0, Distinct(TOKENIZE(x))"]
    )
    yield from each("halves", TEXTS, "x:chararray", ["SUBSTRING(x, 1, 2), SUBSTRING(x, 2, 4)"])
    fields = ", ".join(f"Get{it}(x)" for it in ("Year", "Month", "Day", "Hour", "Week", "WeekYear"))
    shifts = "AddDuration(x, 'P1Y1M1DT1.5S'), SubtractDuration(x, 'P13M'), ToUnixTime(x)"
    yield from each("datetime", DATES, "x:datetime", [f"{fields}, GetMilliSecond(x), {shifts}"])
    days = ["", "2020-2-29 1:2:3.5", "0001-12-31 23:59:59.999", "1582-10-10 00:00:00.05"]
    parsed = "ToDate(x, 'yyyy-MM-dd HH:mm:ss.SSS')"
    fields = ", ".join(f"Get{it}({parsed})" for it in ("Year", "Month", "Day", "Week"))
    printed = f"ToString({parsed}, 'yy/M/d EEE MMMM h a % DDD SSS')"
    yield from each("pattern", days, "x:chararray", [fields, printed])
    yield from each("literal", ["x"], "x", [", ".join(map(quoted, HOSTILE))])
    yield from each("key", ["[k#1]"], "m:map[]", [", ".join(f"m#{quoted(it)}" for it in HOSTILE)])


def nested_text() -> Iterator[Edge]:
    """Reads well-formed values that were damaged at random, as each kind of nested type."""
    samples = {
        "tuple(a:int, b:chararray)": "(1,x)",
        "bag{(a:chararray, b)}": "{(1,x),(,),(y,2)}",
        "tuple(t:tuple(a, b), c:bag{(d:int)}, e)": "((1,2),{(3),(4)},5)",
        "map[]": "[k#1,j#(a,b),k#,m#x#y]",
        "map[int]": "[k#1,j#2]",
        "bag{(m:map[chararray], n:int)}": "{([k#1],2),([],3)}",
        "tuple()": "(1,(2,3),,x)",
        "bag{}": "{(1,2),(3)}",
    }
    random = Random(2)
    for kind, sample in samples.items():
        rows = [sample, ""]
        for _ in range(150):
            at = random.randrange(len(sample))
            extra = random.choice(
                ["", "", *",#)]} x", *"([{" * (sample.count("(") > 3 and "map" not in kind)]
            )
            rows.append(sample[:at] + extra + sample[at + random.randint(0, 1) :])
        script = f"a = LOAD 'in' AS (raw, x:{kind}); out = FOREACH a GENERATE *;"
        yield f"nested text: {kind}", [f"{row}\t{row}" for row in rows], script
    rows = ["".join(random.choices('"""a,; ', k=random.randint(0, 9))) for _ in range(400)]
    loader = "org.apache.pig.piggybank.storage.CSVExcelStorage()"
    yield "quotes", rows, f"a = LOAD 'in' USING {loader}; out = FOREACH a GENERATE *, SIZE($0);"
    cells = ["a", "", '"b,\n""c"', '""', '"\r\n"']
    rows = [",".join(random.choices(cells, k=3)) for _ in range(40)]
    multiline = loader.replace("()", "(',', 'YES_MULTILINE', 'UNIX', 'SKIP_INPUT_HEADER')")
    yield "quoted lines", [*rows, '"open'], f"out = RANK (LOAD 'in' USING {multiline});"
    lines = ["\ufeffa\tb\r", "", "c\rd\r\r", "\t", "e\tf\tg\th"]
    yield "line ends", lines, "out = RANK (LOAD 'in');"
    yield "short lines", lines, "out = LOAD 'in' AS (a, b:chararray, c:int);"


def relations() -> Iterator[Edge]:
    kinds = {"double": REALS, "chararray": TEXTS, "long": LONGS}
    for kind, values in kinds.items():
        rows = [f"{x}\t{y}\t{at}" for at, (x, y) in enumerate(product(values, values[:3]))]
        load = f"LOAD 'in' AS (x:{kind}, y:{kind}, n:int)"
        total = "" if kind == "chararray" else ", SUM(a.x), AVG(a.x)"
        for statements in (
            f"out = FOREACH (GROUP a BY y) GENERATE group, COUNT(a), MIN(a.x), MAX(a.x){total};",
            "out = FOREACH (GROUP a BY x) GENERATE group, MIN(a.y), MAX(a.y), COUNT_STAR(a);",
            "t = FOREACH a GENERATE (x, y) AS k; "
            "out = FOREACH (GROUP t BY k) GENERATE group, COUNT(t);",
            "out = DISTINCT (FOREACH a GENERATE x, y);",
            "out = JOIN a BY x FULL, b BY y;",
            "out = FOREACH (COGROUP a BY (x, y), b BY (y, x)) GENERATE group, SIZE(a), SUM(b.n);",
            "out = RANK a BY x DESC, y DENSE;",
            "out = RANK (ORDER (FOREACH a GENERATE (y, x) AS k, n) BY k DESC);",
            "out = LIMIT (ORDER a BY y DESC) 7;",
            "out = FOREACH (GROUP a BY y) { s = ORDER a BY x DESC; l = LIMIT s 4; d = DISTINCT a.x;"
            " GENERATE group, l.(x, n), d, COUNT(d), MIN(l.x), MAX(l.x); };",
            "g = FILTER (GROUP a BY y) BY MAX(a.n) > 2 AND group IS NOT NULL;"
            " out = FOREACH g GENERATE MIN(a.n) AS y, COUNT(a) AS n;",
            "out = FILTER (GROUP a BY y) BY (long)SUBSTRING((chararray)MAX(a.n), 0, 1) > 0;"
            " out = FOREACH out GENERATE group, MAX(a.x);",
            "out = FOREACH (GROUP a0 ALL) GENERATE COUNT_STAR(a0);",
        ):
            script = f"a = {load}; b = {load}; a0 = FILTER a BY n < 0; {statements}"
            yield f"{kind}: {statements}", rows, script
    rows = [f"{at % 2}\t{at}\t{value}" for at, value in enumerate([*REALS, *INTS[:4] * 3])]
    calls = [
        f"'{it}(double)', {frame}" for it in ("sum", "min", "avg") for frame in ("-1, 0", "1, 2")
    ]
    calls += ["'count', 0, -1", "'lag', 0, 0, 2, 'none'", "'first_value', 1, 0", "'ntile', 0, 0, 4"]
    calls += ["'rank', 0, 0, 0", "'percent_rank', 0, 0, 0", "'cume_dist'", "'last_value', 0, 1"]
    package = "org.apache.pig.piggybank.evaluation"
    overs = ", ".join(f"{package}.Over(s.x, {it})" for it in calls)
    script = "a = LOAD 'in' AS (k:int, n:int, x:double); out = FOREACH (GROUP a BY k) {"
    yield (
        "over",
        rows,
        f"{script} s = ORDER a BY x; GENERATE FLATTEN({package}.Stitch(s, {overs})); }};",
    )
    bags = ["1\t{(1),(2)}\t{(x)}", "2\t{}\t{(y)}", "3\t\t{(z),()}", "4\t{(3)}\t"]
    load = "a = LOAD 'in' AS (n:int, p:{(i:int)}, q:{(s:chararray)});"
    for statements in (
        "out = RANK (FOREACH a GENERATE n, FLATTEN(p), FLATTEN(q));",
        "out = FOREACH a { c = CROSS p, q; l = LIMIT p 0; GENERATE c, l, COUNT(q), "
        "SUM(p.i), SIZE(p); };",
    ):
        yield f"bags: {statements}", bags, f"{load} {statements}"
    mixed = [f"{it}\t{it}\t{it}\t{it}\t{it}" for it in NUMBER_TEXTS]
    script = "a = LOAD 'in' AS (r, c:chararray, l:long, f:float, b:boolean);"
    script += " m = FOREACH a GENERATE FLATTEN(TOBAG(r, c, l, f, b)) AS x;"
    yield (
        "mixed casts",
        mixed,
        f"{script} out = FOREACH m GENERATE {named('x, (int)x, (long)x, (double)x')};",
    )
    yield "mixed order", mixed, f"{script} out = RANK m BY x;"
    names = "table:int, Table:int, select:int, user:int, fields:int, line:int, t1:int, value:int"
    script = f"from = LOAD 'in' AS ({names}); From = FILTER from BY Table > table;"
    script += (
        " where = GROUP From BY select; out = FOREACH where GENERATE From.Table, FLATTEN(From);"
    )
    yield "names", ["1\t2\t3\t4\t5\t6\t7\t8"], script


def edges() -> list[Edge]:
    return [*operators(), *functions(), *nested_text(), *relations()]
