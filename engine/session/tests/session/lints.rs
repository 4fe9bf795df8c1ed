//! Tests of the lints.

use pigbook_session::{Analyser, Document, LINTS};

use crate::analysis::{notebook, text};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const INPUTS: &str = "
    a = LOAD 'a' AS (id:int, n:int, name:chararray, raw, share:double);
    b = LOAD 'b' AS (id:long, m:int);
    right_join = JOIN a BY id RIGHT, b BY id;
    left_join = JOIN a BY id LEFT, b BY id;
    DUMP right_join; DUMP left_join;";

/// Each lint, a cell in which it fires, the text that it marks, and a near miss.
#[rustfmt::skip]
const CASES: &[(&str, &str, &str, &str)] = &[
    ("null-comparison", "c = FILTER a BY n == null;", "n == null", "c = FILTER a BY n IS NULL OR name == 'null';"),
    ("null-comparison", "c = FOREACH a GENERATE (null != n ? 1 : 0);", "null != n", "c = FOREACH a GENERATE (n != 0 ? null : 0);"),
    ("integer-division", "c = FOREACH a GENERATE n / id * 100.0;", "n / id", "c = FOREACH a GENERATE 100.0 * n / id, n / id;"),
    ("integer-division", "c = FOREACH a GENERATE (double) (n / 2);", "n / 2", "c = FOREACH a GENERATE (double) n / 2;"),
    ("integer-division", "c = FOREACH a GENERATE n / 2 AS x:float;", "n / 2", "c = FOREACH a GENERATE n / 2 AS x:long;"),
    ("integer-division", "c = FILTER a BY n / id > 0.5;", "n / id", "c = FILTER a BY n / share > 0.5;"),
    ("int-overflow", "c = FOREACH a GENERATE (long) (n * id);", "n * id", "c = FOREACH a GENERATE (long) n * id, n * 12;"),
    ("int-overflow", "c = FOREACH a GENERATE ToDate(n * 1000);", "n * 1000", "c = FOREACH a GENERATE ToDate(n * 1000L), n / 1000 * 1000;"),
    ("int-overflow", "c = FOREACH a GENERATE 1000 * 3600 * 24 * 30;", "1000 * 3600 * 24 * 30", "c = FOREACH a GENERATE 1000 * 3600 * 24 + 1L;"),
    ("untyped-order", "c = ORDER a BY n, raw DESC;", "raw", "c = ORDER a BY n, name DESC;"),
    ("untyped-order", "c = FOREACH (GROUP a ALL) GENERATE MAX(a.raw);", "a.raw", "c = FOREACH (GROUP a ALL) GENERATE MAX(a.n), SUM(a.raw);"),
    ("partial-match", "c = FILTER a BY name MATCHES 'error';", "'error'", "c = FILTER a BY name MATCHES '.*error.*' OR name MATCHES 'a|b';"),
    ("partial-match", "c = FILTER a BY name MATCHES '^http';", "'^http'", "c = FILTER a BY name MATCHES '^http.*' OR name MATCHES '$pattern';"),
    ("count-skips-nulls", "c = FOREACH (GROUP right_join BY m) GENERATE COUNT(right_join);", "COUNT(right_join)", "p = FILTER left_join BY a::id > 0; c = FOREACH (GROUP p BY m) GENERATE COUNT(p);"),
    ("count-skips-nulls", "p = FOREACH a GENERATE (n > 0 ? n : null), id; c = FOREACH (GROUP p ALL) GENERATE COUNT(p);", "COUNT(p)", "p = FOREACH a GENERATE (n > 0 ? n : null), id; c = FOREACH (GROUP p ALL) GENERATE COUNT(p.$0), COUNT_STAR(p);"),
    ("filtered-outer-join", "c = FILTER left_join BY n > 0 AND m > 0;", "m > 0", "c = FILTER left_join BY n > 0 AND (m > 0 OR m IS NULL);"),
    ("filtered-outer-join", "p = FOREACH right_join GENERATE name AS x; c = FILTER p BY x != 'a';", "x != 'a'", "p = FOREACH left_join GENERATE name AS x; c = FILTER p BY x != 'a';"),
    ("join-key-types", "c = JOIN a BY raw, b BY m;", "m", "c = JOIN a BY (int) raw, b BY id;"),
    ("join-key-types", "c = COGROUP a BY (n, share), b BY (m, id);", "id", "c = COGROUP a BY (n, id), b BY (m, id);"),
    ("unordered-limit", "c = LIMIT a 3; d = FILTER c BY n > 0; STORE d INTO 'd';", "LIMIT a 3", "c = LIMIT (ORDER a BY n) 3; STORE c INTO 'd'; e = LIMIT a 3; DUMP e;"),
    ("unused-alias", "c = DISTINCT a; d = DISTINCT a;", "c", "c = DISTINCT a; d = FILTER a BY n > c.n;"),
    ("unused-alias", "c = DISTINCT a; c = DISTINCT b; DUMP c;", "c", "c = DISTINCT a; DUMP; c = DISTINCT b;\n%lineage c.m"),
    ("filtered-outer-join", "c = FILTER left_join BY m * 2L > n;", "m * 2L > n", "c = FILTER left_join BY (m IS NULL ? 0 : m) > n;"),
    ("null-comparison", "c = FILTER a BY name IN ('a', null);", "name IN ('a', null)", "c = FILTER a BY name IN ('a', 'null');"),
    ("null-comparison", "c = FOREACH a GENERATE (CASE name WHEN null THEN 1 ELSE 0 END);", "null", "c = FOREACH a GENERATE (CASE name WHEN 'a' THEN null ELSE 0 END);"),
    ("integer-division", "p = FOREACH a GENERATE n / id AS x; c = FILTER p BY x > 0.5;", "x", "p = FOREACH a GENERATE n / id AS x, n; c = FILTER p BY x > 1 AND n > 0.5;"),
    ("int-overflow", "c = FOREACH a GENERATE (n > 1 ? n : 0) * 1000;", "(n > 1 ? n : 0) * 1000", "c = FOREACH a GENERATE (n > 1 ? 1 : 0) * 1000, (long) ((n % 60 + 1) * 1000);"),
    ("unordered-limit", "c = FOREACH (GROUP a BY n) { l = LIMIT a 1; GENERATE FLATTEN(l); } STORE c INTO 'c';", "l = LIMIT a 1", "c = FOREACH (GROUP a BY n) { o = ORDER a BY id; p = o.id; l = LIMIT p 1; GENERATE FLATTEN(l); } STORE c INTO 'c';"),
    ("int-product", "c = FOREACH a GENERATE n * id * n;", "n * id * n", "c = FOREACH a GENERATE (long) n * id * n, n * (id > 0 ? 1 : -1), n * (id % 7), n * share;"),
    ("count-first-field", "c = FOREACH (GROUP a BY n) GENERATE COUNT(a);", "COUNT(a)", "p = FILTER a BY id IS NOT NULL; c = FOREACH (GROUP p BY n) GENERATE COUNT(p);"),
    ("count-first-field", "c = FOREACH (GROUP a ALL) { p = FILTER a BY n > 0; GENERATE COUNT(p); }", "COUNT(p)", "p = JOIN a BY id, b BY id; c = FOREACH (GROUP p ALL) GENERATE COUNT(p);"),
];

fn found(document: &Document, folder: &str) -> Vec<(String, String)> {
    let findings = Analyser::in_folder(folder.into()).all_findings(document).unwrap().into_iter();
    let name =
        |it: &pigbook_session::Finding| it.lint.map_or(&*it.message, |lint| lint.code).to_owned();
    findings.map(|it| (name(&it), text(document, &it.place).to_owned())).collect()
}

fn lints(cell: &str) -> Vec<(String, String)> {
    found(&notebook(&[INPUTS, cell]), env!("CARGO_TARGET_TMPDIR"))
}

#[test]
fn each_lint_fires_and_spares_a_near_miss() {
    for &(code, cell, marked, near_miss) in CASES {
        assert_eq!(lints(cell), [(code.to_owned(), marked.to_owned())], "{cell}");
        assert_eq!(lints(near_miss), [], "{near_miss}");
        let silenced = cell.replace(';', &format!("; -- pigbook: ignore {code}\n"));
        assert_eq!(lints(&silenced), [], "{silenced}");
    }
    assert!(LINTS.iter().all(|lint| CASES.iter().any(|case| case.0 == lint.code)));
}

#[test]
fn a_comment_silences_the_lints_that_it_names_in_one_statement() {
    let cell = "c = FILTER a BY n == null; -- pigbook: ignore null-comparison, unused-alias\n\
        d = FILTER a /* pigbook: ignore null-comparison */ BY id == null;\n\
        -- pigbook: ignore unused-alias\ne = FILTER d BY name == null;\nDUMP a";
    assert_eq!(lints(cell), [("null-comparison".to_owned(), "name == null".to_owned())]);
}

#[test]
fn a_notebook_shows_only_what_is_nearly_always_a_mistake() {
    let text = format!("{INPUTS} c = FILTER a BY n * id == null; DUMP a;");
    let codes = |document| {
        let analyser = Analyser::in_folder(env!("CARGO_TARGET_TMPDIR").into());
        Vec::from_iter(analyser.findings(&document).unwrap().iter().map(|it| it.lint.unwrap().code))
    };
    assert_eq!(codes(notebook(&[&text])), ["null-comparison"]);
    assert_eq!(codes(Document::Script(text.clone())), ["unused-alias", "null-comparison"]);
    assert_eq!(lints(&text).len(), 3);
}

#[test]
fn the_manual_lists_every_lint() {
    let page = std::fs::read_to_string(format!("{ROOT}/docs/editors.md")).unwrap();
    assert!(LINTS.iter().all(|lint| page.contains(&format!("| `{}` |", lint.code))));
}

#[test]
fn the_tour_and_the_worked_notebooks_are_clean() {
    let (folder, mut checked) = (format!("{ROOT}/notebooks"), 0);
    let paths = std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|it| it == "ipynb")) {
        let file: serde_json::Value =
            serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        let cells = file["cells"].as_array().unwrap().iter().filter(|it| it["cell_type"] == "code");
        let source = |cell: &serde_json::Value| {
            cell["source"].as_array().unwrap().iter().map(|line| line.as_str().unwrap()).collect()
        };
        assert_eq!(
            found(&Document::Notebook(cells.map(source).collect()), &folder),
            [],
            "{path:?}"
        );
        checked += 1;
    }
    assert!(checked >= 5);
}
