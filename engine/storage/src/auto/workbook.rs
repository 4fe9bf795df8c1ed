//! Measures a workbook before `calamine` opens it. That library holds the shared strings whole,
//! and reserves room for as many as the file declares.

use std::io::{BufRead, BufReader, Read};

use pigbook_data::{Env, Error, Result};
use quick_xml::events::Event;
use zip::ZipArchive;

use crate::InputFile;
use crate::text::LONGEST_RECORD;
use crate::typed::decode;

pub const FORMAT: &str = "an xlsx workbook";
pub const OLD_OFFICE: &[u8] = b"\xD0\xCF\x11\xE0";
const STRINGS: &str = "sharedstrings.xml";
/// The parts that are read whole, by the ends of their names.
const HELD_PARTS: [&str; 4] = [STRINGS, "styles.xml", "workbook.xml", ".rels"];
const LARGEST_HELD_PART: u64 = 512 << 20;
const LARGEST_PART: u64 = 4 << 30;
const MOST_STRINGS: u64 = 50_000_000;

pub fn check(file: &InputFile, env: &Env) -> Result<()> {
    if file.read_start(4)? == OLD_OFFICE {
        return Err(old_or_encrypted(file));
    }
    let source = BufReader::new(file.open()?);
    let mut archive = decode(file, FORMAT, || ZipArchive::new(source))?;
    for index in 0..archive.len() {
        let name = archive.name_for_index(index).unwrap_or_default().to_ascii_lowercase();
        // What cannot be opened here cannot be opened later, where it is an error if it is needed.
        let Ok(part) = archive.by_index(index) else { continue };
        let is_held = HELD_PARTS.iter().any(|end| name.ends_with(end));
        let most = if is_held { LARGEST_HELD_PART } else { LARGEST_PART };
        check_size(part.size(), most, file)?;
        measure(part, most, file, env)?;
        if name.ends_with(STRINGS) {
            let part = decode(file, FORMAT, || archive.by_index(index))?;
            if declared_strings(part) > Some(MOST_STRINGS) {
                return Err(too_large(file, &format!("more than {MOST_STRINGS} different texts")));
            }
        }
    }
    Ok(())
}

/// Unpacks a part, since the size that the archive declares for it may be false.
fn measure(part: impl Read, most: u64, file: &InputFile, env: &Env) -> Result<()> {
    let (mut part, mut size, mut since_tag) = (BufReader::with_capacity(64 << 10, part), 0, 0);
    loop {
        env.check_interrupt()?;
        let bytes = match part.fill_buf() {
            // Damage to a part that is needed is reported when it is read.
            Ok([]) | Err(_) => return Ok(()),
            Ok(bytes) => bytes,
        };
        let count = bytes.len();
        since_tag = memchr::memrchr(b'<', bytes).map_or(since_tag + count, |at| count - at);
        size += count as u64;
        check_size(size, most, file)?;
        if since_tag > LONGEST_RECORD {
            return Err(too_large(
                file,
                &format!("a text of more than {} MiB", LONGEST_RECORD >> 20),
            ));
        }
        part.consume(count);
    }
}

fn check_size(size: u64, most: u64, file: &InputFile) -> Result<()> {
    if size > most {
        return Err(too_large(file, &format!("a part of more than {} MiB", most >> 20)));
    }
    Ok(())
}

fn declared_strings(part: impl Read) -> Option<u64> {
    let (mut xml, mut buffer) = (quick_xml::Reader::from_reader(BufReader::new(part)), Vec::new());
    xml.config_mut().check_end_names = false;
    xml.config_mut().expand_empty_elements = true;
    loop {
        buffer.clear();
        match xml.read_event_into(&mut buffer).ok()? {
            Event::Start(tag) if tag.local_name().as_ref() == b"sst" => {
                let mut attributes = tag.attributes();
                let counts = attributes.with_checks(false).flatten();
                let counts = counts.filter(|it| it.key.as_ref().ends_with(b"uniqueCount"));
                return counts.filter_map(|it| str::from_utf8(&it.value).ok()?.parse().ok()).max();
            }
            Event::Eof => return None,
            _ => {}
        }
    }
}

pub fn old_or_encrypted(file: &InputFile) -> Error {
    file.unreadable("it is an old or encrypted Office file").hint("save it as .xlsx or .csv")
}

pub fn too_large(file: &InputFile, what: &str) -> Error {
    file.unreadable(format!("it has {what}, which is the limit")).hint("save the sheet as CSV")
}
