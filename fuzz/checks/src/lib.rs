//! What must hold of each of our parsers, whatever its input.
//!
//! Each module has `check`, which panics on a finding, and `seeds`, the inputs to start from.
//! libFuzzer and the seeded tests call the same checks.

pub mod bin_storage;
mod conformance;
pub mod date_pattern;
pub mod delimited;
pub mod parameters;
pub mod script;
pub mod value_text;
pub mod wire;

// Depending on the kernel would build DataFusion for the fuzzer.
#[allow(dead_code)]
#[path = "../../../kernel/src/framing.rs"]
mod kernel_framing;
#[allow(dead_code)]
#[path = "../../../kernel/src/wire.rs"]
mod kernel_wire;
#[allow(dead_code)]
#[path = "../../../engine/storage/tests/storage/sandbox.rs"]
mod sandbox;

/// The most bytes in an error that is still short.
const LONGEST_ERROR: usize = 16_000;

/// Writes the inputs to start from into the folder that `SEEDS` names, if it names one.
pub fn write_seeds(seeds: &[Vec<u8>]) {
    let Some(folder) = std::env::var_os("SEEDS").map(std::path::PathBuf::from) else { return };
    for (number, seed) in seeds.iter().enumerate() {
        std::fs::write(folder.join(format!("seed-{number}")), seed).unwrap();
    }
}
