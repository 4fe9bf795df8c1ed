//! Tests of a notebook cell's outputs, and of the state that it leaves for later cells.

use pigbook_session::{Cell, Event, Mode};

use crate::bench::{GRADES, LOAD_GRADES, TestSession};
use crate::only;

fn numbers(count: usize) -> TestSession {
    let mut bench = TestSession::new(Mode::Notebook);
    bench.write("numbers.tsv", &(0..count).map(|number| format!("{number}\n")).collect::<String>());
    bench.run("numbers = LOAD 'numbers.tsv' AS (n:int); DESCRIBE numbers");
    bench
}

#[test]
fn a_syntax_error_runs_nothing_and_any_other_keeps_what_came_before() {
    let mut bench = TestSession::with_grades();
    bench.error("first = LIMIT grades 1; second = LIMIT;");
    assert!(bench.error("DUMP first").contains("no relation named `first`"));
    bench.error("first = LIMIT grades 1; second = LIMIT nothing 1;");
    assert_eq!(bench.rows("DUMP first"), ["ann,db,90"]);
}

#[test]
fn dump_shows_a_hundred_rows_and_the_true_total() {
    let table = numbers(20_000).table("DUMP numbers;");
    assert_eq!((table.rows.len(), table.total), (100, Some(20_000)));
}

#[test]
fn a_preview_stops_before_a_late_row_that_would_fail() {
    let mut bench = numbers(20_000);
    let check = "org.apache.pig.builtin.Assert((n < 19000 ? true : false), n)";
    bench.run(&format!("SET pigbook.threads 1; numbers = FILTER numbers BY {check};"));
    for cell in ["numbers", "same = FILTER numbers BY n >= 0", "FOREACH numbers GENERATE n"] {
        let table = bench.table(cell);
        assert_eq!((table.rows.len(), table.total), (10, None));
    }
    assert!(bench.error("DUMP numbers").contains("19000"));
}

#[test]
fn an_assignments_preview_can_be_turned_off() {
    let mut bench = TestSession::with_grades();
    bench.write("later.tsv", "x\n");
    bench.run("later = LOAD 'later.tsv'");
    assert!(bench.run("SET pigbook.preview off; again = LIMIT later 1;").is_empty());
    assert_eq!(bench.rows("again"), ["x"]);
}

#[test]
fn long_values_and_large_bags_are_cut_and_keep_their_size() {
    let mut bench = numbers(5000);
    bench.run("SET pigbook.display.items 2; SET pigbook.display.characters 2");
    let table = bench.table("GROUP numbers ALL");
    let item = |text: &str| vec![Cell::Number(text.into())];
    let bag = Cell::Bag { rows: vec![item("0"), item("1")], total: 5000 };
    assert_eq!(table.rows, [[Cell::Text { text: "al".into(), cut: 1 }, bag]]);
}

#[test]
fn redefining_an_alias_names_those_that_keep_the_old_one() {
    let mut bench = TestSession::with_grades();
    bench.run("passed = FILTER grades BY score > 60; names = FOREACH passed GENERATE name;");
    assert_eq!(bench.messages("passed = FILTER grades BY score > 60;"), "");
    bench.run("names = FOREACH passed GENERATE name;");
    assert!(
        bench
            .messages("passed = FILTER grades BY score > 80;")
            .contains("`names` still uses the earlier")
    );
    assert_eq!(bench.rows("DUMP names"), ["ann", "ann"]);
}

#[test]
fn the_cache_serves_the_next_cell_until_a_file_or_setting_changes() {
    let mut bench = TestSession::with_grades();
    let total = "DUMP (FOREACH (GROUP grades ALL) GENERATE SUM(grades.score))";
    let is_cached = |bench: &mut TestSession| only!(bench.run(total), Statistics).read[0].cached;
    assert!(is_cached(&mut bench));
    bench.write("grades.tsv", &GRADES.replace("90", "91"));
    assert_eq!(bench.rows(total), ["216"]);
    assert!(is_cached(&mut bench));
    bench.run("SET pig.datetime.default.tz '+01:00'");
    assert!(!is_cached(&mut bench));
}

#[test]
fn a_cached_result_gives_its_warnings_again() {
    let mut bench = TestSession::with_grades();
    bench.run("wrong = LOAD 'grades.tsv' AS (name, course:int); DESCRIBE wrong");
    let first = bench.messages("DUMP wrong");
    assert!(first.contains("`course`"), "{first}");
    assert_eq!(bench.messages("DUMP wrong"), first);
}

#[test]
fn an_interrupt_stops_the_cell_and_keeps_the_aliases() {
    let mut bench = numbers(100_000);
    let handle = bench.session.handle();
    let endless =
        "b = FILTER numbers BY n > 0; c = CROSS numbers, b; DUMP (FILTER c BY $0 + $1 < 0)";
    let mut events = |event| {
        if let Event::Progress(_) = event {
            handle.interrupt();
        }
    };
    assert_eq!(bench.session.run("cell", endless, &mut events).unwrap_err().summary, "interrupted");
    assert_eq!(bench.rows("LIMIT b 1"), ["1"]);
}

#[test]
fn an_interrupt_kills_a_shell_command_and_its_children() {
    let mut bench = TestSession::new(Mode::Notebook);
    bench.write("linger.sh", "sleep 600 &\necho $!\nwait\n");
    let (handle, mut child) = (bench.session.handle(), String::new());
    let mut events = |event| {
        if let Event::Output(bytes) = event {
            child = String::from_utf8(bytes).unwrap();
            handle.interrupt();
        }
    };
    assert_eq!(
        bench.session.run("cell", "sh sh linger.sh", &mut events).unwrap_err().summary,
        "interrupted"
    );
    let state = || {
        std::process::Command::new("ps")
            .args(["-o", "state=", "-p", child.trim()])
            .output()
            .unwrap()
            .stdout
    };
    let is_gone = |_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        matches!(state().first(), None | Some(b'Z'))
    };
    assert!((0..1000).any(is_gone));
}

#[test]
fn parameters_and_macros_last_across_cells() {
    let mut bench = TestSession::with_grades();
    bench.run("%default LEAST 60\nDEFINE above(rows, n) RETURNS kept { $kept = FILTER $rows BY score > $n; };");
    assert_eq!(bench.rows("good = above(grades, $LEAST);").len(), 2);
}

#[test]
fn a_script_skips_what_is_only_for_looking_but_writes_file_cells() {
    let mut bench = TestSession::new(Mode::Script);
    bench.run(&format!("%%file grades.tsv\n{GRADES}"));
    assert!(
        bench
            .run(&format!("{LOAD_GRADES}\n%profile grades\n%chart bar grades name\ngrades;"))
            .is_empty()
    );
    assert_eq!(bench.read("grades.tsv"), GRADES);
}

#[test]
fn a_near_miss_of_a_setting_gets_a_hint_and_other_keys_none() {
    let mut bench = TestSession::new(Mode::Notebook);
    assert!(bench.messages("SET default_paralel 3").contains("did you mean `default_parallel`"));
    assert_eq!(bench.messages("SET mapreduce.job.queuename etl"), "");
}

#[test]
fn checking_a_script_touches_nothing_and_lists_its_needs() {
    let mut bench = TestSession::with_grades();
    let script =
        "REGISTER piggybank.jar\nsh ./fetch today\nSTORE grades INTO 'out';\nrmf grades.tsv";
    let script = pigbook_session::Document::Script(script.to_owned());
    let needs = bench.session.check("script", &script, &mut drop).unwrap();
    let needs: Vec<_> = needs.iter().map(ToString::to_string).collect();
    assert_eq!(needs, ["the command ./fetch", "the input grades.tsv"]);
    assert!(bench.path("grades.tsv").exists() && !bench.path("out").exists());
}

#[test]
fn a_panic_calls_itself_a_bug_and_the_aliases_survive() {
    let mut bench = TestSession::with_grades();
    let cell = "best = FILTER grades BY score > 80; DUMP best;";
    let error = bench.session.run("cell", cell, &mut |_| panic!("in a renderer")).unwrap_err();
    assert!(error.plain.contains("in a renderer") && error.plain.contains("a bug in Pigbook"));
    assert_eq!(bench.rows("DUMP best;"), ["ann,db,90"]);
}
