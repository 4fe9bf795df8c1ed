#![no_main]

use pigbook_fuzz_checks::value_text::{check, seeds};
use pigbook_fuzz_checks::write_seeds;

libfuzzer_sys::fuzz_target!(init: write_seeds(&seeds()), |input: &[u8]| check(input));
