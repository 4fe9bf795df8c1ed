"""Awkward values for the rarer loaders and functions, which are translated only for DuckDB."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import product
from random import Random

from edges import BIG, DATES, INTS, NUMBER_TEXTS, REALS, TEXTS, Edge, each, pairs

PIGGYBANK = "org.apache.pig.piggybank"


def loaded(name: str, rows: list[str], loader: str, settings: str = "") -> Edge:
    """Numbers the rows of a loader, and tells the first field's null from an empty text."""
    script = f"{settings} a = RANK (LOAD 'in' USING {loader});"
    return name, rows, f"{script} out = FOREACH a GENERATE *, ($1 IS NULL ? 0 : 1);"


def damaged(sample: str, pieces: list[str]) -> list[str]:
    """Returns lines of JSON in which one token was replaced, added or dropped."""
    random, tokens = Random(3), re.findall(r'"[^"]*"|[\w.]+|.', sample)
    places = random.choices(range(len(tokens)), k=250)
    edits = (
        [*tokens[:at], random.choice(pieces), *tokens[at + random.randint(0, 1) :]] for at in places
    )
    return [sample, "", *map("".join, edits)]


def json_loader() -> Iterator[Edge]:
    values = ["null", "true", "-0", "2.9", "-1e2", "1e400", "01", "1.", '"7"', '""', "{}", "[1]"]
    values += [
        '"\\u00e9\\n\\/"',
        '"\\ud83d\\ude00"',
        '"\\ud83d"',
        '"\\x"',
        '"\\u0000"',
        '"a\tb"',
        '":"',
    ]
    numbers = [*NUMBER_TEXTS, *values, *(f'"{it}"' for it in DATES)]
    rows = [f'{{"a": {it}, "b": "end"}}' for it in numbers]
    for kind in ("int", "long", "float", "double", "boolean", "chararray", "bytearray"):
        yield loaded(f"json: {kind}", rows, f"JsonLoader('a:{kind}, b:chararray')")
    rows = [f'{{"a": "{it}", "b": "{at}"}}' for it, at in zip(DATES, [*BIG, "x"] * 3, strict=False)]
    yield loaded("json: datetime", rows, "JsonLoader('a:datetime, b:bigdecimal')")
    pieces = [*values, *"{}[],:", "", '{"k":{"j":1}}', '1,"z":2']
    sample = '{"t":{"x":1,"y":"a"},"b":[{"k":"p","n":2},"q"],"m":{"c":"red","w":5},"s":"end"}'
    nested = "t:(x:int, y:chararray), b:{(k:chararray, n:int)}, m:map[], s:chararray"
    flat = ", ".join(f"f{at}:chararray" for at in range(12))
    for schema in (nested, flat):
        yield loaded(f"json: {schema}", damaged(sample, pieces), f"JsonLoader('{schema}')")


def other_loaders() -> Iterator[Edge]:
    random, storage = Random(4), f"{PIGGYBANK}.storage"
    cells = ["a", "", '""', '""""', '"b,""c"""', " é ", '","']
    rows = [",".join(random.choices(cells, k=random.randint(1, 3))) for _ in range(100)]
    yield loaded("CSVLoader", rows, f"{storage}.CSVLoader()")
    tags = [
        "<a>",
        "</a>",
        "</a>",
        "<a/>",
        "<a x='1'\n\ny>",
        "<a\n/>",
        "<ab>",
        "</a\n>",
        "é<",
        "\r\n",
        "t>",
    ]
    rows = ["".join(random.choices(tags, k=4)) for _ in range(100)]
    yield loaded("XMLLoader", [*rows, "<a>open"], f"{storage}.XMLLoader('a')")
    for kind in ("int", "long", "float", "double", "boolean", "datetime", "chararray", "bytearray"):
        rows = [
            f"é😀{it}"
            for it in ["head", *NUMBER_TEXTS * (kind != "datetime"), *DATES, "  ", "head"]
        ]
        arguments = f"'3-, -1, 2', 'SKIP_HEADER', 'a:{kind}, b:chararray, c'"
        yield loaded(f"fixed width: {kind}", rows, f"{storage}.FixedWidthLoader({arguments})")
    script = f"STORE (LOAD 'in' AS (x, y)) INTO 'wide' USING {storage}.FixedWidthStorer('2-4, 7-');"
    yield "FixedWidthStorer", pairs(TEXTS), f"{script} exec; out = LOAD 'wide' USING TextLoader();"
    rows = ["\ufeffabc", "abcd", "abc\r", "ab\r", "éé", "", "a\rlonger\r", "a||bcd||ab||"]
    limit = "SET mapreduce.input.linerecordreader.line.maxlength 5;"
    yield loaded("short lines only", rows, "PigStorage()", limit)
    yield loaded(
        "short records only",
        rows,
        "PigStorage()",
        f"{limit} SET textinputformat.record.delimiter '||';",
    )


def auto_storage() -> Iterator[Edge]:
    tables = {
        "quotes": [
            "\ufeffname,n\r",
            '" a ",1\r',
            " b ,NA",
            '"",3',
            ",4",
            "",
            '"c,""d""\ne",-5,',
            "#x,6",
        ],
        "all quoted": ['"name","ok"', '" a ","TRUE"', '"","false"', '"b",""', '"Total","true"'],
        "backslash": ["name,n", '"a \\"b\\" c",1', '"d\\\\",2', '"e\\f \\"g\\"",3'],
        "no quotes": ["name\tn", '"open\t1', 'b 12" c\t2', "d\t3", "e\t4"],
        "points": ["item,price,share", 'a,"$1,200.50",9%', "b,-$0.25,-0.0%", "c,3,1e3%", "d,n/a,-"],
        "commas": ["item;kg;n", "a;1,5;12 400", "b;1.200,25;-0", "c;-0,75;9223372036854775807"],
        "big": ["item,a,b", "a,0.5,1", "b,9007199254740993,99999999999999999999", "c,12.250,-3"],
        "dates": [
            "item,day,at",
            "a,31/12/69,2020-02-29",
            "b,1/2/24,2020-01-31 10:30:59.5",
            "c,13/1/00,",
        ],
        "no header": ["1,2.5,x", "3,4,y", "5,,z"],
        "one column": ["name", "a b", "c", "d"],
    }
    for name, rows in tables.items():
        yield loaded(f"auto: {name}", rows, "AutoStorage()")
    rows = ["zip,n", "00501,1", "x,2", "10001,x"]
    yield loaded("auto: options", rows, "AutoStorage('-null x -type n:int')")


def rare_functions() -> Iterator[Edge]:
    piggy, tutorial = f"{PIGGYBANK}.evaluation", "org.apache.pig.tutorial"
    texts = [*TEXTS, "http:", ' "http;x', "a https|", "www.", "0123456😀8", "a b a b c_1 é d", " "]
    names = ("ExtractHour", "ToLower", "NonURLDetector", "NGramGenerator")
    calls = [
        ", ".join(f"{tutorial}.{it}(x)" for it in names),
        f"{piggy}.string.HashFNV(x), {piggy}.string.HashFNV(x, 7), {piggy}.string.HashFNV(x, -1)",
        f"{piggy}.string.Stuff(x, 0, 2, 'é'), {piggy}.string.Stuff(x, 0, 2147483647, x)",
        f"({piggy}.string.REPLACE_MULTI(x, ['b'#'a', 'a'#'b ', 'q'#'r', ' '#'q']))",
        "SPRINTF('%4s|%-4S|%.2s%%%n%d%3c', x, x, x, SIZE(x), 233), DIFF(x, 'a')",
    ]
    yield from each("rare text", texts, "x:chararray", calls)
    yield from each("characters", ["ab", "é\u0301 ", ""], "x:chararray", ["STRSPLIT(x, '|')"])
    yield from each("untyped", ["1", ""], "x", [f"{piggy}.IsInt(x)"])
    rows = ["\t".join(it) for it in product(["ab", "b", "c", ""], ["", "-1", "0", "1", "2", "3"])]
    calls = ["REGEX_EXTRACT(x, '(a)?(b)', n)", f"{piggy}.decode.Decode(n, 1, x, 2, 'two', 'other')"]
    calls += [
        f"{piggy}.decode.BinCond((n > 1 ? true : false), x, (x == 'b' ? true : false), 'b', 'no')"
    ]
    yield from each("numbered", rows, "x:chararray, n:int", calls)
    random = Random(5)
    reals = [*REALS, "3.5", "4503599627370497", "0.49999999999999994", "4", "1023.9999999"]
    rows = pairs(reals) + [f"{random.uniform(-9, 9)}\t{random.uniform(-9, 9)}" for _ in range(200)]
    calls = [f"{piggy}.math.{it}(x, y)" for it in ("HYPOT", "IEEEremainder")]
    calls += [
        ", ".join(f"{piggy}.math.{it}(x)" for it in ("RINT", "SIGNUM", "toDegrees", "toRadians"))
    ]
    calls += [f"{piggy}.decode.Bin(x, 'low', y, 'middle', 2, 'high')"]
    yield from each("rare double", rows, "x:double, y:double", calls)
    axes = pairs(["", "0.0", "-0.0", "1", "-1", "NaN", "Infinity", "-Infinity"])
    yield from each("angle", axes, "x:double, y:double", [f"{piggy}.math.ATAN2(x, y)"])
    rows = ["\t".join(it) for it in product(REALS, ["", *"0123456"])]
    yield from each("mode", rows, "x:double, n:int", ["ROUND_TO(x, 0, n)"])
    maps = ["[zz#1,a#2,😀#1,b#,Aa#Aa,BB#BB,c#BB]", "[]", ""]
    yield from each("inverse", maps, "m:map[chararray]", ["INVERSEMAP(m)"])
    periods = ["", "P", "P1Y-13M", "P2W1D", "PT1M", "P1MT-1H1M-0.5S", "PT100000000.25S"]
    rows = ["\t".join(it) for it in product([it for it in DATES if "02:03" not in it], periods)]
    calls = ["AddDuration(x, p), SubtractDuration(x, p)"]
    yield from each("period", rows, "x:datetime, p:chararray", calls)
    times = ["", "2020-01-01", "2020-01-01T00:00-00:30", "2020-01-01T00:00+14"]
    yield from each("offset", times, "x:datetime", ["ToString(x, 'ZZ H Z ZZZ z')"])
    calls = [", ".join(f"ToDate(x, 'yyyy-MM-dd', '{it}')" for it in ("UTC", "-00:30", "+14:00"))]
    yield from each("zone", ["", "2020-02-29"], "x:chararray", calls)


def whole_bags() -> Iterator[Edge]:
    random, piggy = Random(6), f"{PIGGYBANK}.evaluation"
    columns = (
        [str(it) for it in range(30)],
        REALS,
        TEXTS,
        INTS[1:7],
        ["0.1", "2.5", "-7", "1e-3"],
        BIG,
    )
    rows = ["\t".join(map(random.choice, columns)) for _ in range(300)]
    rows += ["30\t\t\t1\t1\t", "31\t1\ta\t\t\t0"]
    script = f"DEFINE Least {piggy}.ExtremalTupleByNthField('2', 'min'); DEFINE Bottom TOP('ASC');"
    script += " a = LOAD 'in' AS (k:int, x:double, s:chararray, n:long, y:double, d:bigdecimal);"
    for calls in (
        "TOP(4, 1, a.(n, x)) AS p, Bottom(7, 0, a.(s, n)) AS q, TOP(0, 0, a.n) AS r",
        f"Least(a.(n, x)) AS p, {piggy}.MaxTupleBy1stField(a.(n, s)) AS q",
        "COV(a.n, a.y, a.y), COR(a.n, a.y)",
        "AVG(a.d)",
    ):
        yield (
            f"whole bag: {calls}",
            rows,
            f"{script} out = FOREACH (GROUP a BY k) GENERATE group, {calls};",
        )
    rows = [
        f"{k}\t{hour}\t{random.choice(INTS[1:7])}"
        for k in range(30)
        for hour in random.sample(TEXTS, 7)
    ]
    script = "a = LOAD 'in' AS (k:int, s:chararray, n:long); g = GROUP a BY k;"
    script += " out = FOREACH g GENERATE group, org.apache.pig.tutorial.ScoreGenerator(a);"
    yield "scores", [*rows, "30\ta\t", "30\tb\t1"], script
    yield "sample", INTS, "a = LOAD 'in'; b = SAMPLE a 0.0; c = SAMPLE a 1; out = UNION b, c;"


def rare_edges() -> list[Edge]:
    return [*json_loader(), *other_loaders(), *auto_storage(), *rare_functions(), *whole_bags()]
