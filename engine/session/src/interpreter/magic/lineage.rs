//! `%lineage`, which traces the fields of a relation back to the loaded ones.

use pigbook_syntax::ast::SpannedString;

use super::{Interpreter, Magic, MagicArgumentKind, MagicHandler, as_relation};
use crate::column_lineage::of_relation;
use crate::{Event, Result};

pub(super) const MAGIC: Magic = Magic {
    name: "lineage",
    syntax: "ALIAS[.FIELD]",
    summary: "the loaded fields that a field comes from",
    help: "Shows the loaded fields that one field, or each field of an alias, is computed
from, and those that decide which rows there are, as filters and keys do. It
reads no rows. What passes through your own function or a STREAM is marked.",
    example: "%lineage sales.amount",
    arguments: &[MagicArgumentKind::Alias],
    body: MagicHandler::Line(run),
};

fn run(interpreter: &mut Interpreter, words: &[SpannedString]) -> Result<()> {
    let [word] = words else { return Err(MAGIC.usage_error()) };
    let part = |value: &str| SpannedString { value: value.to_owned(), span: word.span };
    let (alias, field) = word.value.split_once('.').unzip();
    let (alias, relation) =
        interpreter.named_relation(&as_relation(&part(alias.unwrap_or(&word.value))))?;
    let value = field.map(|it| interpreter.binder().field(&relation, &part(it))).transpose()?;
    let only = field.map(str::to_owned).zip(value.as_ref());
    interpreter.present(Event::Lineage(Box::new(of_relation(alias, &relation, only))))
}
