//! Decides which field of one side is compared with which of the other, and names them in the result.

use std::collections::BTreeSet;

use pigbook_data::canonical::{self, RowEncoder, Rule, pair_fields, short_name};
use pigbook_data::{Field, Schema, Type};
use pigbook_storage::is_namesake;
use pigbook_syntax::Diagnostic;

use super::tally::{Change, Tally};
use super::{DiffInput, DiffOptions};
use crate::message::format_names;
use crate::{ChangedRow, Diff, DiffSide, DiffValues, Result, UnmatchedRow};

/// The highest position that a key may have in rows with no schema.
const MAX_KEY_POSITION: usize = 10_000;

pub(super) struct FieldAlignment {
    /// The fields that are compared, in A's order. An encoded row has the key's fields first.
    pairs: Vec<[Field; 2]>,
    /// For each field of an encoded row, its position in `pairs`.
    order: Vec<usize>,
    key: Vec<usize>,
    only_fields: [Vec<String>; 2],
    /// The names on each side of the fields that are paired although their names differ.
    renamed: Vec<[String; 2]>,
    pub encoders: [RowEncoder; 2],
}

impl FieldAlignment {
    pub fn new(inputs: &[DiffInput; 2], key: &[String]) -> Result<Self> {
        let schemas = inputs.each_ref().map(|it| &it.relation.schema);
        let position = |name: &String| name.strip_prefix('$')?.parse::<usize>().ok();
        let last = key.iter().filter_map(position).filter(|at| *at <= MAX_KEY_POSITION).max();
        let declared = schemas[0].fields().len().max(schemas[1].fields().len());
        let width = if declared > 0 { declared } else { last.map_or(0, |at| at + 1) };
        let fields = schemas.map(|schema| match schema.is_unknown() {
            true => vec![Field::unnamed(Type::Raw); width],
            false => schema.fields().to_vec(),
        });
        let places = pair_fields(&fields[0], &fields[1]);
        let pairs = Vec::from_iter(
            places.iter().map(|it| [0, 1].map(|side| fields[side][it[side]].clone())),
        );
        let key = key
            .iter()
            .map(|name| find_key(name, position(name), &pairs))
            .collect::<Result<Vec<_>>>()?;
        if BTreeSet::from_iter(&key).len() < key.len() {
            return Err(Diagnostic::error(None, "the key has a field twice"));
        }
        let others = (0..pairs.len()).filter(|at| !key.contains(at));
        let order = Vec::from_iter(key.iter().copied().chain(others));
        let is_text = schemas.iter().any(|it| it.element().is_some());
        let is_json = inputs.iter().all(|it| it.is_json);
        let encoders = [0, 1].map(|side| {
            let rule = |at: usize| {
                Rule::pair(&pairs[at][0].ty, &pairs[at][1].ty, is_text, is_json)[side].clone()
            };
            RowEncoder {
                schema: schemas[side].clone(),
                fields: order.iter().map(|&at| (places[at][side], rule(at))).collect(),
                rest: fields[side].len(),
                approximate: BTreeSet::new(),
                empty_is_null: inputs.iter().any(|it| it.empty_is_null),
            }
        });
        let only_fields = [0, 1].map(|side| {
            let paired = BTreeSet::from_iter(places.iter().map(|it| it[side]));
            let alone = fields[side].iter().enumerate().filter(|(at, _)| !paired.contains(at));
            alone.map(|(at, field)| name(at, [field])).collect()
        });
        let is_stored = inputs.iter().all(|it| it.is_stored);
        let renamed = pairs.iter().flat_map(|[a, b]| renamed_fields(a, b, is_json, is_stored));
        let renamed = renamed.collect();
        Ok(Self { renamed, pairs, order, key, only_fields, encoders })
    }

    /// Returns whether a tolerance applies to the encoded field `nth`, if its types tell.
    fn is_approximate(&self, nth: usize) -> Option<bool> {
        let [a, b] = self.encoders.each_ref().map(|it| it.fields.get(nth).map(|(_, rule)| rule));
        match (a?, b?) {
            _ if nth < self.key.len() => Some(false),
            (Rule::Float | Rule::Double, _) | (_, Rule::Float | Rule::Double) => Some(true),
            (Rule::Text | Rule::Integer | Rule::Boolean | Rule::DateTime, _) => Some(false),
            _ => None,
        }
    }

    pub fn may_have_untyped_fractions(&self) -> bool {
        self.encoders.iter().any(|it| it.schema.is_unknown())
            || (0..self.order.len()).any(|nth| self.is_approximate(nth).is_none())
    }

    /// Applies the tolerance to floats, and to the untyped fields that were `found` to have fractions.
    pub fn approximate(&mut self, found: BTreeSet<usize>) {
        let all = (0..self.order.len()).chain(found.iter().copied());
        let chosen = BTreeSet::from_iter(
            all.filter(|nth| self.is_approximate(*nth).unwrap_or(found.contains(nth))),
        );
        self.encoders.iter_mut().for_each(|it| it.approximate = chosen.clone());
    }

    /// Returns the position at which the encoded field `nth` is shown.
    fn shown_at(&self, nth: usize) -> usize {
        self.order.get(nth).copied().unwrap_or(nth)
    }

    fn name(&self, at: usize) -> String {
        name(at, self.pairs.get(at).into_iter().flatten())
    }

    fn values(&self, row: &[u8]) -> DiffValues {
        let mut fields = Vec::from_iter(canonical::fields(row).enumerate());
        fields.sort_by_key(|(nth, _)| self.shown_at(*nth));
        while fields.pop_if(|(_, field)| canonical::is_absent(field)).is_some() {}
        fields.into_iter().map(|(_, field)| canonical::field_text(field)).collect()
    }

    pub fn report(&self, inputs: &[DiffInput; 2], tally: Tally, options: &DiffOptions) -> Diff {
        let [a, b] = [0, 1].map(|side| {
            let example =
                |(row, &count): (&Vec<u8>, &u64)| UnmatchedRow { count, values: self.values(row) };
            DiffSide {
                name: inputs[side].name.clone(),
                rows: tally.matched + tally.changed + tally.unmatched[side],
                only_rows: tally.unmatched[side],
                only_examples: tally.unmatched_examples[side].iter().map(example).collect(),
                only_fields: self.only_fields[side].clone(),
            }
        });
        let change = |Change { rows: [a, b], count, fields }: &Change| ChangedRow {
            count: *count,
            a: self.values(a),
            b: self.values(b),
            fields: fields.iter().map(|&nth| self.shown_at(nth)).collect(),
        };
        let changed_examples = Vec::from_iter(tally.changed_examples.iter().map(change));
        let unmatched = a.only_examples.iter().chain(&b.only_examples).map(|it| it.values.len());
        let changed = tally.changes_by_field.keys().map(|nth| nth + 1);
        let widths = changed_examples.iter().map(|it| it.a.len().max(it.b.len()));
        let width = unmatched.chain(changed).chain(widths).fold(self.pairs.len(), usize::max);
        let mut changes_by_field = vec![0; width];
        tally
            .changes_by_field
            .iter()
            .for_each(|(&nth, &count)| changes_by_field[self.shown_at(nth)] = count);
        let names_differ = !self.renamed.is_empty()
            && !options.ignores_names
            && inputs.iter().all(|it| it.is_stored);
        let mut notes = self.notes([&a.name, &b.name], &tally, options);
        notes.extend(
            names_differ
                .then(|| "the names differ; with --ignore-names, only the rows count".into()),
        );
        Diff {
            same: tally.changed == 0
                && !names_differ
                && [&a, &b].iter().all(|it| it.only_rows == 0 && it.only_fields.is_empty()),
            notes,
            a,
            b,
            fields: (0..width).map(|at| self.name(at)).collect(),
            key: self.key.clone(),
            matched_rows: tally.matched,
            changed_rows: tally.changed,
            changes_by_field,
            changed_examples,
        }
    }

    fn notes(&self, [a, b]: [&str; 2], tally: &Tally, options: &DiffOptions) -> Vec<String> {
        let renamed = |[own, other]: &[String; 2]| {
            format!("`{own}` in {a} is compared with `{other}` in {b}")
        };
        let mut notes = Vec::from_iter(self.renamed.iter().map(renamed));
        for (at, [left, right]) in self.pairs.iter().enumerate() {
            let [own, other] = [&left.ty, &right.ty];
            let are_numbers = own.is_number() && other.is_number();
            if !(own.is_bytearray() || other.is_bytearray() || are_numbers)
                && own.name() != other.name()
            {
                notes.push(format!(
                    "`{}` is {} in {a}, and {} in {b}",
                    self.name(at),
                    own.name(),
                    other.name()
                ));
            }
        }
        let approximate =
            self.encoders[0].approximate.iter().map(|&nth| self.name(self.shown_at(nth)));
        let is_untyped = |nth| {
            self.encoders[0].fields.get(nth).is_none_or(|it: &(_, Rule)| it.1 == Rule::Untyped)
        };
        let has_text_fraction = |row: &Vec<u8>| {
            canonical::fields(row)
                .enumerate()
                .any(|(nth, it)| is_untyped(nth) && canonical::has_fraction(it))
        };
        let mut changed = tally.changed_examples.iter().flat_map(|it| &it.rows);
        let mut unmatched = tally.unmatched_examples.iter().flat_map(|it| it.keys());
        match (options.tolerance, Vec::from_iter(approximate)) {
            (Some(_), names) if names.is_empty() => {
                notes.push("no field has fractions, so the tolerance is not used".into())
            }
            (Some(_), names) => {
                notes.push(format!("the tolerance applies to {}", format_names(&names)))
            }
            _ if changed.any(has_text_fraction)
                || (!tally.unmatched.contains(&0) && unmatched.any(has_text_fraction)) =>
            {
                notes.push("fields with no type are compared as text; a tolerance of 0 makes 1.50 equal 1.5".into());
            }
            _ => {}
        }
        if let count @ 1.. = tally.ambiguous_keys {
            notes.push(format!(
                "the key is not unique, so the rows of {count} of its values are not paired"
            ));
        }
        notes
    }
}

/// Returns the first name among `fields`, or else the position `at`.
fn name<'a>(at: usize, fields: impl IntoIterator<Item = &'a Field>) -> String {
    fields
        .into_iter()
        .find_map(|it| it.name.as_deref())
        .map_or_else(|| format!("${at}"), str::to_owned)
}

/// Returns the names that differ between two fields, and between the fields inside them.
/// The fields inside JSON are paired only by their keys. Stored names count as their files spell them.
fn renamed_fields(a: &Field, b: &Field, is_json: bool, is_stored: bool) -> Vec<[String; 2]> {
    let names = [a, b].map(|it| {
        let spelled = it.original_name().filter(|_| is_stored);
        spelled.or(it.name.as_deref()).unwrap_or_default().to_owned()
    });
    let [left, right] =
        [a, b].map(|it| it.ty.schema().filter(|_| !is_json).map_or(&[][..], Schema::fields));
    let inner = pair_fields(left, right)
        .into_iter()
        .flat_map(|[x, y]| renamed_fields(&left[x], &right[y], is_json, is_stored));
    let inner =
        Vec::from_iter(inner.map(|it| [0, 1].map(|side| format!("{}.{}", names[side], it[side]))));
    let [own, other] = &names;
    // A format that allows no `::` in a name has `_` in its place.
    let is_kept = match is_stored {
        true => {
            short_name(own) == short_name(other)
                || own.replace("::", "_") == other.replace("::", "_")
        }
        false => is_namesake(a, b),
    };
    let is_renamed = a.name.is_some() && b.name.is_some() && !is_kept;
    is_renamed.then_some(names).into_iter().chain(inner).collect()
}

/// Finds a field of the key by its position, or by its name on either side.
fn find_key(written: &str, position: Option<usize>, pairs: &[[Field; 2]]) -> Result<usize> {
    let find = |is_meant: &dyn Fn(&Field) -> bool| {
        Vec::from_iter((0..pairs.len()).filter(|&at| pairs[at].iter().any(is_meant)))
    };
    let mut found =
        find(&|it| it.name.as_deref() == Some(written) || it.original_name() == Some(written));
    if found.is_empty() {
        found = find(&|it| {
            it.name.as_deref().is_some_and(|it| short_name(it).eq_ignore_ascii_case(written))
        });
    }
    found.extend(position.filter(|at| *at < pairs.len()));
    let names = Vec::from_iter(pairs.iter().enumerate().map(|(at, pair)| name(at, pair)));
    let hint = match names.len() {
        0 => "the fields have no names, so give a position such as $0".to_owned(),
        _ => format!("the fields are {}", format_names(&names)),
    };
    match found[..] {
        [at] => Ok(at),
        [] => Err(Diagnostic::error(
            None,
            format!("the key `{written}` is not a field of both sides"),
        )
        .hint(hint)),
        _ => {
            Err(Diagnostic::error(None, format!("the key `{written}` fits several fields"))
                .hint(hint))
        }
    }
}
