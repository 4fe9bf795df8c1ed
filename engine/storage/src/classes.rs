//! Finds a built-in loader or storer by its class name.

use std::sync::Arc;

use pigbook_data::{Error, Result};
use pigbook_syntax::suggest;

use crate::formats::FORMATS;
use crate::interface::{FormatClass, FormatDeclaration, InputFormat, OutputFormat};
use crate::{auto, mounted};

/// The Java packages that a script may put before a built-in class name.
const PACKAGES: [&str; 7] = [
    "org.apache.pig.builtin",
    "org.apache.pig.piggybank.storage",
    "org.apache.pig.piggybank.storage.apachelog",
    "org.apache.pig.piggybank.storage.avro",
    "org.apache.parquet.pig",
    "parquet.pig",
    "pigbook",
];

/// Other projects have put different classes of these names in piggybank's package.
const NOT_IN_PIGGYBANK: [&str; 6] =
    ["BinStorage", "JsonLoader", "JsonStorage", "PigStorage", "SequenceFileStorage", "TextLoader"];

/// The classes that run in the JVM, and so need their packages, as in Pig.
const PACKAGED: [&str; 9] = [
    "org.apache.hive.hcatalog.pig.HCatLoader",
    "org.apache.hive.hcatalog.pig.HCatStorer",
    "org.apache.pig.backend.hadoop.accumulo.AccumuloStorage",
    "org.apache.pig.backend.hadoop.hbase.HBaseStorage",
    "org.apache.pig.piggybank.storage.AllLoader",
    "org.apache.pig.piggybank.storage.DBStorage",
    "org.apache.pig.piggybank.storage.HiveColumnarLoader",
    "org.apache.pig.piggybank.storage.HiveColumnarStorage",
    "org.apache.pig.piggybank.storage.IndexedStorage",
];

/// Lets the same code handle loaders and storers. It is implemented for their two trait objects.
pub(crate) trait DynStorageFormat: 'static {
    /// The word for this kind of class in messages.
    const NOUN: &str;

    fn classes(declaration: &FormatDeclaration) -> &[FormatClass<Self>];

    /// Applies a state that the format has produced on the driver.
    fn restore(format: Arc<Self>, _state: &[u8]) -> Result<Arc<Self>> {
        Ok(format)
    }
}

impl DynStorageFormat for dyn InputFormat {
    const NOUN: &str = "loader";

    fn classes(declaration: &FormatDeclaration) -> &[FormatClass<Self>] {
        declaration.loaders
    }

    fn restore(format: Arc<Self>, state: &[u8]) -> Result<Arc<Self>> {
        format.with_state(state)
    }
}

impl DynStorageFormat for dyn OutputFormat {
    const NOUN: &str = "storer";

    fn classes(declaration: &FormatDeclaration) -> &[FormatClass<Self>] {
        declaration.storers
    }
}

fn declarations() -> impl Iterator<Item = &'static FormatDeclaration> {
    FORMATS.iter().copied().chain([
        &auto::DECLARATION,
        &auto::exact::DECLARATION,
        &mounted::DECLARATION,
    ])
}

/// Returns the help for a built-in loader or storer, given its short name in any letter case.
pub fn format_help(name: &str) -> Option<&'static str> {
    let has_name = |declaration: &&FormatDeclaration| {
        let loaders = declaration.loaders.iter().map(|class| class.name);
        let mut names = loaders.chain(declaration.storers.iter().map(|class| class.name));
        names.any(|known| known.eq_ignore_ascii_case(name))
    };
    declarations().find(has_name).map(|declaration| declaration.help)
}

/// Returns the names of all built-in loaders, or of all built-in storers.
pub(crate) fn short_names<F: DynStorageFormat + ?Sized>() -> impl Iterator<Item = &'static str> {
    declarations().flat_map(F::classes).map(|class| class.name).filter(|name| !name.contains('.'))
}

/// Returns the built-in class that a script means by `name`, or an error that suggests one.
pub(crate) fn find<F: DynStorageFormat + ?Sized>(name: &str) -> Result<&'static FormatClass<F>> {
    let (package, short) = name.rsplit_once('.').unwrap_or((PACKAGES[0], name));
    let named = |wanted| declarations().flat_map(F::classes).find(|class| class.name == wanted);
    let found = named(name).or_else(|| named(short));
    let is_misplaced = package.contains(".piggybank.") && NOT_IN_PIGGYBANK.contains(&short);
    let is_in_package = PACKAGES.contains(&package) && !is_misplaced;
    if let Some(class) = found.filter(|class| class.name == name || is_in_package) {
        return Ok(class);
    }
    let names: Vec<_> = short_names::<F>().collect();
    let packaged = || {
        let shorts = PACKAGED.map(|class| class.rsplit('.').next().unwrap_or(class));
        let meant = shorts.iter().find(|it| **it == short).or_else(|| suggest(short, &shorts))?;
        PACKAGED.iter().find(|class| class.ends_with(meant))
    };
    let built_in = found.map(|class| &class.name).or_else(|| suggest(short, &names));
    let is_packaged = |class: &&&str| class.ends_with(&format!(".{short}")) || built_in.is_none();
    let hint = match packaged().filter(is_packaged).or(built_in) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("the {}s are {}", F::NOUN, names.join(", ")),
    };
    Err(Error::new(format!("there is no {} named `{name}`", F::NOUN)).hint(hint))
}
