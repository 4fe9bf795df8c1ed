//! Decides from the types of two fields how each one's values are encoded.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use crate::{Field, Schema, Type};

/// How the values of a field are encoded. Text that does not fit its rule stays text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Rule {
    /// Neither side has a type. Values are compared as text, but that of a bag or map in any order.
    Untyped,
    Text,
    Boolean,
    DateTime,
    /// Both sides are whole numbers, to which no tolerance applies.
    Integer,
    /// Numbers whose types do not tell whether they have fractions.
    Number,
    Float,
    Double,
    /// The position and the rule of each field, in the order in which they are encoded.
    Tuple(Vec<(usize, Rule)>),
    Bag(Box<Rule>),
    Map(Box<Rule>),
    /// A tuple that is compared as a map, as a JSON object is. Each field has its key and its rule.
    Entries(Vec<(String, Rule)>),
    /// One side is text, which cannot show where a value with a comma ends. So the other side is
    /// printed, and both are divided in the same way.
    Printed(Box<Rule>),
}

impl Rule {
    /// Returns the rules for two fields. `is_text` says that one is held as text, whatever its
    /// type, and `is_json` that both are JSON, in which the names of a tuple's fields may be data.
    pub fn pair(a: &Type, b: &Type, is_text: bool, is_json: bool) -> [Self; 2] {
        let is_text =
            is_text || [a, b].iter().any(|it| it.is_bytearray() || **it == Type::Chararray);
        let takes = |own: &Type, other: &Type| {
            let is_spelt = (other.is_complex() && !is_json) || *other == Type::DateTime;
            own.is_bytearray() || (*own == Type::Chararray && is_spelt)
        };
        let is_integer = |ty: &Type| matches!(ty, Type::Int | Type::Long | Type::BigInteger);
        let are_integers = is_integer(a) && is_integer(b);
        let (a, b) = (if takes(a, b) { b } else { a }, if takes(b, a) { a } else { b });
        let rules = match (a, b) {
            (Type::Tuple(a), Type::Tuple(b)) if is_json => Self::objects(a, b),
            (Type::Tuple(a), Type::Tuple(b)) => Self::tuples(a, b, is_json),
            (Type::Bag(a), Type::Bag(b)) => {
                let rows = match is_json && !(a.plain && b.plain) {
                    true => Self::objects(&a.rows, &b.rows),
                    false => Self::tuples(&a.rows, &b.rows, is_json),
                };
                rows.map(|it| Self::Bag(it.into()))
            }
            (Type::Map(a), Type::Map(b)) => {
                Self::pair(&a.values, &b.values, false, is_json).map(|it| Self::Map(it.into()))
            }
            (Type::Tuple(_), Type::Map(_)) => {
                let [map, tuple] = Self::pair(b, a, is_text, is_json);
                return [tuple, map];
            }
            (Type::Map(map), Type::Tuple(tuple)) => {
                let [values, _] = Self::pair(&map.values, &map.values, false, is_json);
                let entries = tuple.fields().iter().map(|it| (key(it).to_owned(), values.clone()));
                let (tuple, map) = (Self::Entries(entries.collect()), Self::Map(values.into()));
                return [if is_text { Self::Printed(map.into()) } else { map }, tuple];
            }
            _ if are_integers => [Self::Integer, Self::Integer],
            _ => [a, b].map(Self::of),
        };
        let is_printed = is_text && !is_json && a.is_complex();
        rules.map(|rule| if is_printed { Self::Printed(rule.into()) } else { rule })
    }

    fn of(ty: &Type) -> Self {
        match ty {
            Type::Chararray => Self::Text,
            Type::Boolean => Self::Boolean,
            Type::DateTime => Self::DateTime,
            Type::Float => Self::Float,
            Type::Double => Self::Double,
            _ if ty.is_number() => Self::Number,
            _ => Self::Untyped,
        }
    }

    /// Pairs the fields of two JSON objects only by their exact keys.
    fn objects(a: &Schema, b: &Schema) -> [Self; 2] {
        let mut types = BTreeMap::<&str, [&Type; 2]>::new();
        for (side, schema) in [a, b].into_iter().enumerate() {
            for field in schema.fields() {
                types.entry(key(field)).or_insert([&field.ty; 2])[side] = &field.ty;
            }
        }
        let rules = types.into_iter().map(|(key, [a, b])| (key, Self::pair(a, b, false, true)));
        let rules = BTreeMap::from_iter(rules);
        let entry = |side: usize, it: &Field| (key(it).to_owned(), rules[key(it)][side].clone());
        [(0, a), (1, b)]
            .map(|(side, it)| Self::Entries(it.fields().iter().map(|it| entry(side, it)).collect()))
    }

    fn tuples(a: &Schema, b: &Schema, is_json: bool) -> [Self; 2] {
        let (a, b) = (if a.is_unknown() { b } else { a }, if b.is_unknown() { a } else { b });
        let (a, b, mut sides) = (a.fields(), b.fields(), [Vec::new(), Vec::new()]);
        // Tuples of unlike widths differ in any case.
        let pairs = if a.len() == b.len() { pair_fields(a, b) } else { Vec::new() };
        for [left, right] in pairs {
            let [first, second] = Self::pair(&a[left].ty, &b[right].ty, false, is_json);
            sides[0].push((left, first));
            sides[1].push((right, second));
        }
        sides.map(Self::Tuple)
    }
}

/// Returns a field's name as its file spells it.
fn key(field: &Field) -> &str {
    field.original_name().or(field.name.as_deref()).unwrap_or_default()
}

/// Pairs the fields that have the same name, and then the others in their order. A prefix such as
/// `a::` counts only where it tells two fields apart. The pairs are in the order of `a`.
pub fn pair_fields(a: &[Field], b: &[Field]) -> Vec<[usize; 2]> {
    let (mut partners, mut is_taken) = (vec![None; a.len()], vec![false; b.len()]);
    let spellings: [fn(&str) -> String; 4] = [
        str::to_owned,
        |name| name.replace("::", "_").to_lowercase(),
        |name| short_name(name).trim_end_matches('_').to_lowercase(),
        |_| String::new(),
    ];
    for (round, spelling) in spellings.iter().enumerate() {
        let is_last = round + 1 == spellings.len();
        let spell = |it: &Field| it.name.as_deref().or(is_last.then_some("")).map(spelling);
        let mut free = HashMap::<String, Vec<usize>>::new();
        for (at, field) in b.iter().enumerate().rev().filter(|(at, _)| !is_taken[*at]) {
            spell(field).into_iter().for_each(|name| free.entry(name).or_default().push(at));
        }
        for (field, partner) in a.iter().zip(&mut partners).filter(|(_, it)| it.is_none()) {
            *partner = spell(field).and_then(|name| free.get_mut(&name)?.pop());
            partner.iter().for_each(|&at| is_taken[at] = true);
        }
    }
    partners.into_iter().enumerate().filter_map(|(at, partner)| Some([at, partner?])).collect()
}

/// Returns a field's name without a prefix such as `a::`.
pub fn short_name(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name)
}
