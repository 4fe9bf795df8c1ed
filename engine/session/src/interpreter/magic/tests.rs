//! Checks that each magic's declaration reaches execution, help and completion.

use tempfile::TempDir;

use super::MAGICS;
use crate::{Event, Mode, Session};

/// Returns a notebook session in which `sales` is defined, and its working folder.
fn notebook() -> (Session, TempDir) {
    let (mut session, folder) = (Session::new(Mode::Notebook), TempDir::new().unwrap());
    std::fs::write(folder.path().join("sales.tsv"), "north\t3\t1\nsouth\t4\t2\n").unwrap();
    std::fs::write(folder.path().join("report.pig"), "DUMP (FILTER sales BY amount >= $least);")
        .unwrap();
    let load = "sales = LOAD 'sales.tsv' AS (shop:chararray, amount:int, month:int);";
    run(&mut session, &format!("cd {}\n{load}", folder.path().display())).unwrap();
    (session, folder)
}

/// Runs a cell, and returns its events or the text of its error.
fn run(session: &mut Session, cell: &str) -> Result<Vec<Event>, String> {
    let mut events = Vec::new();
    session.run("cell", cell, &mut |event| events.push(event)).map_err(|error| error.plain)?;
    Ok(events)
}

fn printed(session: &mut Session, cell: &str) -> String {
    let bytes = |event| if let Event::Output(bytes) = event { bytes } else { Vec::new() };
    String::from_utf8(run(session, cell).unwrap().into_iter().flat_map(bytes).collect()).unwrap()
}

fn completions(session: &Session, text: &str) -> Vec<String> {
    let found = session.handle().complete(text, text.len());
    found.candidates.into_iter().map(|(candidate, _)| candidate).collect()
}

#[test]
fn every_magic_runs_its_example_and_appears_in_help_and_completion() {
    let (mut session, _folder) = notebook();
    let overview = printed(&mut session, "%help");
    for magic in MAGICS {
        let (name, usage) = (magic.name, magic.usage());
        if name == "override" {
            let (mut test, _folder) = notebook();
            test.start_test().unwrap();
            run(&mut test, magic.example).unwrap();
        } else {
            assert!(!run(&mut session, magic.example).unwrap().is_empty(), "{name}");
        }
        assert!(overview.contains(&usage) && overview.contains(magic.summary), "{name}");
        assert!(printed(&mut session, &format!("%help %{name}")).starts_with(&usage), "{name}");
        let [right, wrong] = if magic.is_cell() { ["%%", "%"] } else { ["%", "%%"] };
        assert!(completions(&session, right).iter().any(|it| it == name), "{name}");
        assert!(!completions(&session, wrong).iter().any(|it| it == name), "{name}");
        assert!(run(&mut session, &format!("{wrong}{name}")).unwrap_err().contains(&usage));
    }
}

#[test]
fn each_kind_of_argument_is_completed() {
    let (session, _folder) = notebook();
    for (text, wanted) in [
        ("%chart ", "bar line scatter hist box count"),
        ("%chart bar ", "sales"),
        ("%chart bar sales ", "shop amount month"),
        ("%chart bar sales shop amount am", "amount"),
        ("%chart bar sales shop ", "shop amount month BY -log -logx -title"),
        ("%chart bar sales shop amount BY ", "shop amount month"),
        ("%chart bar sales shop amount -t", "-title"),
        ("%pivot sales shop month ME", "MEDIAN"),
        ("%profile s", "sales"),
        ("%profile sales ", ""),
        ("%help prof", "profile"),
        ("%%file sa", "sales.tsv"),
        ("%%python ", "AS"),
    ] {
        assert_eq!(completions(&session, text).join(" "), wanted, "{text}");
    }
}

#[test]
fn wrong_arguments_show_the_syntax_and_a_wrong_name_gets_a_suggestion() {
    let (mut session, _folder) = notebook();
    for (cell, wanted) in [
        ("%aliases sales", "write this as `%aliases`"),
        ("%chart bar sales", "write this as `%chart KIND ALIAS X [Y ...] [BY FIELD]"),
        ("%help a b", "write this as `%help [TOPIC]`"),
        ("%profile", "write this as `%profile ALIAS`"),
        ("%pivot sales shop month SUM", "write this as `%pivot ALIAS ROW COLUMN"),
        ("%load", "write this as `%load SCRIPT`"),
        ("%run", "write this as `%run [-param"),
        ("%run report.pig -param least=1", "put options first"),
        ("%%table t", "write this as `%%table NAME"),
        ("%%file\ntext", "write this as `%%file PATH`"),
        ("%%python mine\npass", "write this as `%%python [AS name]`"),
        ("%profil sales", "did you mean `profile`?"),
        ("%%pythn AS mine\npass", "did you mean `python`?"),
    ] {
        let error = run(&mut session, cell).unwrap_err();
        assert!(error.contains(wanted), "{error}");
    }
}

#[test]
fn help_on_count_is_about_the_function_and_not_the_chart() {
    let (mut session, _folder) = notebook();
    assert!(printed(&mut session, "%help count").starts_with("COUNT(bag)"));
    assert!(printed(&mut session, "%help median").starts_with("MEDIAN(bag"));
    assert!(printed(&mut session, "%help box").starts_with("%chart"));
}

#[test]
fn sql_is_for_duckdb_unless_spark_is_named_and_a_refusal_is_an_error() {
    let (mut session, _folder) = notebook();
    run(&mut session, "some = SAMPLE sales 0.5;").unwrap();
    assert!(printed(&mut session, "%sql sales").contains("pig_lines(getvariable('sales_files'))"));
    assert!(printed(&mut session, "%sql sales spark").contains("USING text OPTIONS"));
    assert!(run(&mut session, "%sql some").unwrap_err().contains("RANDOM has no exact"));
    assert!(run(&mut session, "%sql sales oracle").unwrap_err().contains("[duckdb|spark]"));
}
