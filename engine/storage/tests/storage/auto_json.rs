//! Tests of AutoStorage on JSON.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::sandbox::{Sandbox, assert_fails};

const AUTO: &[&str] = &["AutoStorage"];

const FIRST: &str =
    r#"{"id": 1, "zip": "007", "at": {"x": 1}, "tags": ["a"], "parts": [{"n": 1}]}"#;
const SECOND: &str = r#"{"tags": [], "id": 2, "at": {"y": null, "x": 0.1}, "on": "2024-03-14"}"#;

#[test]
fn lines_and_documents_give_the_same_relation() {
    let fields = "id: long,zip: chararray,at: (x: double,y: chararray),tags: {(value: chararray)},\
                  parts: {(n: long)},on: datetime";
    let rows = "(1,007,(1.0,),{(a)},{(1)},) (2,,(0.1,),{},,2024-03-14T00:00:00.000Z)";
    let lines = format!("{FIRST}\r\n\r\n{SECOND}");
    let array = format!("\u{FEFF}[{FIRST},\n{SECOND}]");
    let texts = [array, lines.replace('{', "{\n"), lines.replace("},", "}\n,"), lines];
    for (name, text) in texts.iter().flat_map(|text| [("in.json", text), ("in.jsonl", text)]) {
        let sandbox = Sandbox::with(name, text);
        assert_eq!(sandbox.schema(name, AUTO).unwrap().to_string(), fields, "{text}");
        assert_eq!(
            (&*sandbox.dump(name, AUTO, "").unwrap(), sandbox.warning_lines()),
            (rows, vec![])
        );
    }
}

#[test]
fn values_of_unlike_types_are_kept_as_text() {
    let sandbox = Sandbox::with("in.jsonl", "{\"n\":1.50}\n{\"n\":\"n/a\"}\n{\"n\":[1, \"b\"]}\n");
    assert_eq!(sandbox.dump("in.jsonl", AUTO, "").unwrap(), r#"(1.50) (n/a) ([1,"b"])"#);
    sandbox.assert_one_warning(&["`n`", "in.jsonl line 2"]);
}

#[test]
fn a_late_type_or_key_is_never_passed_in_silence() {
    let using = ["AutoStorage", "-sample 1"];
    let sandbox = Sandbox::with("in.jsonl", "{\"n\":1}\n{\"n\":2,\"late\":3}\n");
    assert_eq!(sandbox.dump("in.jsonl", &using, "").unwrap(), "(1) (2)");
    sandbox.assert_one_warning(&["`late`", "line 2", "-sample all"]);
    sandbox.write("in.jsonl", "{\"n\":1}\n{\"n\":2.5}\n");
    assert_fails(sandbox.dump("in.jsonl", &using, ""), &["'2.5'", "`n`", "line 2"]);
    assert_eq!(
        sandbox.dump("in.jsonl", &["AutoStorage", "-sample 1 -type n:double"], "").unwrap(),
        "(1.0) (2.5)"
    );
}

#[test]
fn an_object_whose_keys_are_data_becomes_a_map() {
    let text: String = (0..300).map(|at| format!("{{\"by\":{{\"user{at}\":{at}}}}}\n")).collect();
    let sandbox = Sandbox::with("in.jsonl", text);
    assert!(sandbox.dump("in.jsonl", AUTO, "").unwrap().starts_with("([user0#0]) ([user1#1])"));
}

#[test]
fn text_that_is_not_json_is_an_error_with_its_line() {
    for second in ["{\"n\":2,}", "{\"n\":2", "{'n':2}", "{\"n\":02}", "7", "{\"n\":2} // two"] {
        for text in [format!("{{\"n\":1}}\n{second}\n"), format!("[{{\"n\":1}},\n{second}]")] {
            assert_fails(
                Sandbox::with("in.json", text).dump("in.json", AUTO, ""),
                &["in.json line 2"],
            );
        }
    }
}

#[test]
fn the_numbers_that_python_adds_to_json_are_read() {
    let sandbox = Sandbox::with("in.jsonl", "{\"x\":1}\n{\"x\":NaN}\n{\"x\":-Infinity}\n");
    assert_eq!(sandbox.dump("in.jsonl", AUTO, "").unwrap(), "(1.0) (NaN) (-Infinity)");
}

#[test]
fn all_records_of_all_files_give_the_fields_and_no_number_is_rounded() {
    let first = "{\"n\":1}\n".repeat(50_000) + r#"{"n": 0.5, "at": {"y": 2}}"#;
    let sandbox = Sandbox::with("all/1.txt", first);
    sandbox.write("all/2.json", r#"[{"at": {"x": true, "y": 1.5}, "n": 9007199254740993}]"#);
    let fields = "n: bigdecimal,at: (y: double,x: boolean)";
    assert_eq!(sandbox.schema("all", AUTO).unwrap().to_string(), fields);
    let rows = sandbox.dump("all", AUTO, "").unwrap();
    assert!(rows.ends_with("(1,) (0.5,(2.0,)) (9007199254740993,(1.5,true))"));
    assert_eq!(sandbox.warning_lines(), [""; 0]);
}

#[test]
fn the_last_value_of_a_repeated_key_wins_at_every_depth() {
    let text = r#"{"a":[{"x":1},{"x":2}],"b":{"y":"p","y":null},"a":[{"x":3,"x":4}],"c":1}
                  {"c":2,"b":{"y":"q"},"b":null}"#;
    let rows = Sandbox::with("in.jsonl", text).dump("in.jsonl", AUTO, "").unwrap();
    assert_eq!(rows, "({(4)},(),1) (,,2)");
}

#[test]
fn damaged_records_are_accepted_and_read_as_serde_json_does() {
    let record = r#"{"n": -120.5,"a key of many letters":[0,1e3,true,{"k":null}],"s":"é\n\u00e9 and text of more than 32 bytes"}"#;
    let (sandbox, mut random) = (Sandbox::new(), StdRng::seed_from_u64(1));
    let (using, mut accepted) = (["AutoStorage", "-format json -type s:chararray"], 0);
    for _ in 0..400 {
        let mut damaged = record.as_bytes().to_vec();
        let (at, bytes) = (random.random_range(1..record.len()), b"\"\\,:{}[]0.e- \t\x01\xFF");
        let byte = bytes[random.random_range(0..bytes.len())];
        damaged.splice(at..at + random.random_range(0..2), random.random_bool(0.8).then_some(byte));
        // SIMD reads the middle record, but not all of the last.
        let text = [record.as_bytes(), &damaged, &damaged].join(&b'\n');
        sandbox.write("in.jsonl", &text);
        let ours = sandbox.dump("in.jsonl", &using, "");
        let Ok(theirs) = serde_json::from_slice::<serde_json::Value>(&damaged) else {
            assert_fails(ours, &["in.jsonl line 2"]);
            continue;
        };
        let (ours, string) = (ours.unwrap(), theirs["s"].as_str().unwrap_or_default());
        assert!(ours.matches(string).count() >= 2, "{theirs} gave {ours}");
        accepted += 1;
    }
    assert!((50..350).contains(&accepted), "{accepted}");
}
