//! Each setting's key, default, meaning and effect. `docs/settings.md` is made from this table.

use std::ops::RangeInclusive;

use pigbook_data::datetime::Zone;
use pigbook_plan::OptimiserRule;

use super::Settings;

pub(crate) struct SettingDefinition {
    pub key: &'static str,
    /// The default value. Empty if there is none, or if `help` describes it.
    pub default: &'static str,
    pub help: &'static str,
    /// Parses a value and stores it. The error describes the values that are valid.
    pub(super) apply: fn(&mut Settings, &str) -> Result<(), String>,
}

impl SettingDefinition {
    pub fn named(key: &str) -> Option<&'static Self> {
        SETTINGS.iter().find(|setting| setting.key == key)
    }
}

/// An `apply` function that accepts any value, for settings that are read by key where they are
/// used.
const ANY_TEXT: fn(&mut Settings, &str) -> Result<(), String> = |_, _| Ok(());

pub(crate) const SETTINGS: &[SettingDefinition] = &[
    SettingDefinition {
        key: "pigbook.memory",
        default: "",
        help: "The memory for running and caching, such as `256m` or `8g`; larger work spills to disk. \
               By default, three quarters of what the machine or cgroup has.",
        apply: |to, text| size(text, "16m").map(|bytes| to.memory = Some(bytes)),
    },
    SettingDefinition {
        key: "pigbook.threads",
        default: "",
        help: "The threads that do the work. By default, one for each core. Beyond two, no more run than one for each 32 MiB of `pigbook.memory`.",
        apply: |to, text| number(text, 1..=1024).map(|count| to.threads = Some(count)),
    },
    SettingDefinition {
        key: "pigbook.scheduler",
        default: "",
        help: "The `HOST:PORT` of a [cluster](cluster.md) that does the work, unless the mode is `local`.",
        apply: ANY_TEXT,
    },
    SettingDefinition {
        key: "pigbook.mount",
        default: "",
        help: "Folders that stand for a cluster's paths, as in `/user/hue=./data,/logs=/mnt/logs`, and files that stand for [tables](tables.md#trying-a-script-without-the-servers).",
        apply: ANY_TEXT,
    },
    SettingDefinition {
        key: "pigbook.hcatalog",
        default: "false",
        help: "Whether your own Java classes can use [HCatalog's](tables.md#hive-and-hcatalog). The flag `-useHCatalog` sets it.",
        apply: |_, text| flag(text).map(drop),
    },
    SettingDefinition {
        key: "fs.defaultFS",
        default: "",
        help: "Where paths with no scheme lead, such as `hdfs://namenode:8020`. \
               [Remote storage](remote-storage.md) has the other `fs.` settings.",
        apply: ANY_TEXT,
    },
    SettingDefinition {
        key: "pigbook.strict",
        default: "false",
        help: "Whether a failed cast is an error instead of a null and a warning.",
        apply: |to, text| flag(text).map(|on| to.strict = on),
    },
    SettingDefinition {
        key: "pigbook.overwrite",
        default: "false",
        help: "Whether STORE may replace a single file or the output of an earlier STORE.",
        apply: |to, text| flag(text).map(|on| to.overwrite = on),
    },
    SettingDefinition {
        key: "pigbook.cache",
        default: "true",
        help: "Whether a notebook or Grunt keeps parsed fields and small results for later statements.",
        apply: |to, text| flag(text).map(|on| to.cache = on),
    },
    SettingDefinition {
        key: "pigbook.preview",
        default: "on",
        help: "Whether a cell that ends in an assignment shows its first rows.",
        apply: |to, text| flag(text).map(|on| to.preview = on),
    },
    SettingDefinition {
        key: "pigbook.preview.rows",
        default: "10",
        help: "The rows that a preview shows.",
        apply: |to, text| number(text, 1..=100_000).map(|count| to.preview_rows = count),
    },
    SettingDefinition {
        key: "pigbook.display.rows",
        default: "100",
        help: "The rows that DUMP shows in a notebook.",
        apply: |to, text| number(text, 1..=100_000).map(|count| to.display.rows = count),
    },
    SettingDefinition {
        key: "pigbook.display.items",
        default: "20",
        help: "The items that a table shows of each bag or map.",
        apply: |to, text| number(text, 1..=100_000).map(|count| to.display.items = count),
    },
    SettingDefinition {
        key: "pigbook.display.characters",
        default: "200",
        help: "The characters that a table shows of each value.",
        apply: |to, text| number(text, 1..=10_000_000).map(|count| to.display.characters = count),
    },
    SettingDefinition {
        key: "pigbook.display.bytes",
        default: "200k",
        help: "About the most that a cell's output takes in the notebook file.",
        apply: |to, text| size(text, "4k").map(|bytes| to.display.bytes = bytes),
    },
    SettingDefinition {
        key: "pigbook.illustrate.seconds",
        default: "2",
        help: "How long ILLUSTRATE searches the inputs for rare rows.",
        apply: |to, text| number(text, 0..=3600).map(|count| to.illustrate_seconds = count),
    },
    SettingDefinition {
        key: "pigbook.optimiser",
        default: "on",
        help: "Whether plans are rewritten to be cheaper. The rows are the same either way.",
        apply: |to, text| flag(text).map(|on| to.optimise = on),
    },
    SettingDefinition {
        key: "pig.optimizer.rules.disabled",
        default: "",
        help: "The optimiser's rules to turn off, with commas between them, as `-t` does: `All`, \
               Pig's `MergeForEach`, `SplitFilter`, `PushUpFilter` and `ColumnMapKeyPrune`, and Pigbook's \
               `FlattenByJoins`, `FuseAggregates`, `ImplyFilters`, `JoinFilters`, `MergeUnions` and \
               `UnshareScans`. Other names have no effect.",
        apply: |to, text| {
            to.disabled_rules = OptimiserRule::parse_list(text);
            Ok(())
        },
    },
    SettingDefinition {
        key: "pigbook.batch.rows",
        default: "8192",
        help: "The rows that operators pass on at a time.",
        apply: |to, text| number(text, 1..=1 << 20).map(|count| to.batch_rows = count),
    },
    SettingDefinition {
        key: "pigbook.split.bytes",
        default: "1m",
        help: "The least input that gets a thread of its own.",
        apply: |to, text| size(text, "1").map(|bytes| to.split_bytes = bytes),
    },
    SettingDefinition {
        key: "pig.datetime.default.tz",
        default: "",
        help: "The zone of a datetime that names none, such as `+01:00` or `Europe/Oslo`. By default, the machine's.",
        apply: |to, text| {
            to.zone = Some(Zone::parse(text).ok_or("a time zone such as +01:00 or Europe/Oslo")?);
            Ok(())
        },
    },
    SettingDefinition {
        key: "pig.default.load.func",
        default: "PigStorage",
        help: "The loader of a LOAD with no USING.",
        apply: ANY_TEXT,
    },
    SettingDefinition {
        key: "pig.default.store.func",
        default: "PigStorage",
        help: "The storer of a STORE with no USING.",
        apply: ANY_TEXT,
    },
    SettingDefinition {
        key: "pig.import.search.path",
        default: "",
        help: "Further folders in which IMPORT looks, with commas between them.",
        apply: ANY_TEXT,
    },
    SettingDefinition {
        key: "stop.on.failure",
        default: "false",
        help: "Whether one failed STORE gives up the others that run with it, as `-F` does.",
        apply: |to, text| flag(text).map(|on| to.stop_on_failure = on),
    },
    SettingDefinition {
        key: "opt.multiquery",
        default: "true",
        help: "Whether a script's STOREs wait and share their work. `-M` turns it off.",
        apply: |to, text| flag(text).map(|on| to.multiquery = on),
    },
    SettingDefinition {
        key: "default_parallel",
        default: "",
        help: "On a cluster, the partitions of a statement with no PARALLEL. By default, one for each thread of the executors.",
        apply: |_, text| text.parse::<i32>().map(drop).map_err(|_| "a whole number".into()),
    },
    SettingDefinition {
        key: "textinputformat.record.delimiter",
        default: "",
        help: "The text that ends a record in place of a line break, for Pig's loaders of lines. \
               The CSV loaders refuse it, and AutoStorage ignores it. Each file is read by one thread.",
        apply: ANY_TEXT,
    },
    SettingDefinition {
        key: "mapreduce.input.linerecordreader.line.maxlength",
        default: "",
        help: "Those loaders drop a line of at least this many bytes with its end, and warn. Each \
               file is read by one thread. `mapred.linerecordreader.maxlength` is its older name.",
        apply: ANY_TEXT,
    },
    SettingDefinition {
        key: "mapreduce.output.basename",
        default: "part",
        help: "The start of the name of each part that STORE writes.",
        apply: |_, text| match text.contains(['/', '\0']) {
            true => Err("the name of a file, with no folder".into()),
            false => Ok(()),
        },
    },
    SettingDefinition {
        key: "pig.output.lazy",
        default: "false",
        help: "Whether STORE writes no part for a result that has no rows.",
        apply: ANY_TEXT,
    },
    SettingDefinition {
        key: "mapreduce.fileoutputcommitter.marksuccessfuljobs",
        default: "true",
        help: "Whether STORE writes the file `_SUCCESS`. An output that has no part always gets it.",
        apply: ANY_TEXT,
    },
];

pub(crate) fn flag(text: &str) -> Result<bool, String> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "on" => Ok(true),
        "false" | "off" => Ok(false),
        _ => Err("true or false (or on or off)".into()),
    }
}

fn number(text: &str, range: RangeInclusive<usize>) -> Result<usize, String> {
    let expected = || format!("a whole number from {} to {}", range.start(), range.end());
    text.parse().ok().filter(|number| range.contains(number)).ok_or_else(expected)
}

fn size(text: &str, least: &str) -> Result<usize, String> {
    let bytes = parse_size(text).filter(|&bytes| Some(bytes) >= parse_size(least));
    bytes.ok_or_else(|| format!("a size such as 256m or 8g, of at least {least}"))
}

/// Parses a size in the form of Java's `-Xmx`, in which `m` is a mebibyte.
fn parse_size(text: &str) -> Option<usize> {
    let text = text.to_ascii_lowercase();
    let digits = text.trim_end_matches(char::is_alphabetic);
    let unit = text[digits.len()..].trim_end_matches('b').trim_end_matches('i');
    let power = ["", "k", "m", "g", "t"].iter().position(|known| *known == unit)?;
    Some((digits.trim().parse::<f64>().ok()? * 1024f64.powi(power as i32)) as usize)
}
