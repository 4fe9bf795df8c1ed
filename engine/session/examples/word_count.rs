//! Counts the words of a file, and reads the result as typed values.
//!
//!     cargo run --example word_count README.md

use std::error::Error;

use pigbook_session::{Event, Mode, Session, Value};

const SCRIPT: &str = "
    lines = LOAD '$input' USING TextLoader() AS (line:chararray);
    words = FOREACH lines GENERATE FLATTEN(TOKENIZE(LOWER(line))) AS word;
    counts = FOREACH (GROUP words BY word) GENERATE group AS word, COUNT(words) AS uses;
    commonest = LIMIT (ORDER counts BY uses DESC, word) 5;";

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("give the path of a text file")?;
    let mut session = Session::new(Mode::Script);
    session.assign_parameter(&format!("input={path}"))?;

    let mut show_warnings = |event| {
        if let Event::Message(message) = event {
            eprintln!("{message}");
        }
    };
    session.run("word count", SCRIPT, &mut show_warnings)?;
    session.each_row("commonest", &mut show_warnings, &mut |row| {
        if let [Value::Chararray(word), Value::Long(uses)] = &row[..] {
            println!("{uses:6} {word}");
        }
    })?;
    Ok(())
}
