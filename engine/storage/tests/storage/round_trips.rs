//! STORE and then LOAD gives the same rows, in however many parts and ranges. A failure names its
//! seed.

use pigbook_data::Type::{self, *};
use rand::RngExt;

use crate::generate::{Generator, Limits};
use crate::sandbox::{Sandbox, loader};

const TYPES: &[Type] =
    &[Boolean, Int, Long, Float, Double, Chararray, Raw, DateTime, BigInteger, BigDecimal];
const ANYTHING: Limits = Limits {
    types: TYPES,
    depth: 2,
    in_maps: TYPES,
    pieces: &["é", "😀", "\"", "\\", "\n", "\t", ",", ";", " ", "\u{1}\u{2}\u{3}n", "\0"],
};

/// What AutoStorage can tell from text alone.
const INFERRED: &[Type] = &[Boolean, Long, Double, Chararray, DateTime];

#[track_caller]
fn assert_round_trips(path: &str, storer: &[&str], using: &[&str], limits: Limits) {
    for seed in 0..20 {
        let mut generator = Generator::new(seed, limits);
        let ((schema, rows), sandbox) = (generator.relation(30), Sandbox::new());
        sandbox.store(path, storer, &schema, &[&rows[..7], &[], &rows[7..8], &rows[8..]]).unwrap();
        let found = sandbox.schema(path, using).unwrap();
        for range_bytes in [u64::MAX, generator.random.random_range(50..500)] {
            let chunk_rows = generator.random.random_range(1..40);
            let loaded =
                sandbox.load(path, &loader(using).unwrap(), &found, range_bytes, chunk_rows);
            assert_eq!(
                loaded.as_ref(),
                Ok(&rows),
                "seed {seed}, ranges of {range_bytes}: {schema}"
            );
        }
        assert_eq!(sandbox.said(), [""; 0], "seed {seed}: {schema}");
    }
}

#[test]
fn binstorage() {
    assert_round_trips("out", &["BinStorage"], &["BinStorage"], ANYTHING);
}

#[test]
fn parquet() {
    assert_round_trips("out", &["ParquetStorer"], &["ParquetLoader"], ANYTHING);
}

#[test]
fn avro_under_both_names() {
    let limits = Limits { types: &TYPES[..7], in_maps: &TYPES[..7], ..ANYTHING };
    let piggybank = ["org.apache.pig.piggybank.storage.avro.AvroStorage"];
    assert_round_trips("out", &["AvroStorage"], &piggybank, limits);
    assert_round_trips("out", &piggybank, &["AvroStorage"], limits);
}

#[test]
fn json() {
    let limits = Limits { in_maps: &[Chararray, Int], ..ANYTHING };
    assert_round_trips("out.gz", &["JsonStorage"], &["JsonLoader"], limits);
    assert_round_trips("out", &["JsonStorage"], &["JsonLoader"], limits);
}

#[test]
fn pigstorage_with_its_schema() {
    let limits = Limits { depth: 0, pieces: &["é", "\"", ",", " "], ..ANYTHING };
    assert_round_trips("out", &["PigStorage", "\t", "-schema"], &["PigStorage"], limits);
}

#[test]
fn autostorage_in_each_format() {
    let flat = Limits { types: INFERRED, depth: 0, pieces: &ANYTHING.pieces[..9], ..ANYTHING };
    for path in ["out.csv", "out.tsv", "out.csv.zst", "out.jsonl", "out.jsonl.bz2"] {
        assert_round_trips(path, &["AutoStorage"], &["AutoStorage"], flat);
    }
    let nested = Limits { types: INFERRED, in_maps: INFERRED, ..ANYTHING };
    assert_round_trips("out.parquet", &["AutoStorage"], &["AutoStorage"], nested);
}
