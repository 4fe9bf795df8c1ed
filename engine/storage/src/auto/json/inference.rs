//! Infers a Pig type for each JSON key from the values found under it.

use std::collections::HashMap;

use pigbook_data::{Field, Schema, Type, Warning};

use super::mapping::{JsonConversion, JsonFieldSpec, JsonObjectMapping};
use super::nested;
use crate::auto::AutoStorageOptions;
use crate::auto::values::{FileLocaleHints, RequiredPrecision, TypeInferrer, infer};
use crate::formats::json::JsonKey;
use crate::formats::json::tokens::{JsonErrorMessage, JsonToken, JsonTokenizer};
use crate::typed::names::field_names;

/// Nested objects with more distinct keys than this are loaded as maps instead of tuples.
const MAX_TUPLE_KEYS: usize = 200;
pub const MAX_RECORD_KEYS: usize = 10_000;

/// A summary of the values seen at one JSON path, from which their Pig type is inferred.
#[derive(Default)]
enum ObservedJsonValues {
    /// Only nulls have been seen so far.
    #[default]
    Unseen,
    Booleans,
    Numbers(RequiredPrecision),
    /// Strings, which may prove to be dates.
    Strings(Box<TypeInferrer>),
    Objects(ObservedJsonObjects),
    Arrays(Box<ObservedJsonValues>),
    /// Objects with too many different keys to be tuples.
    Maps,
    /// Values of different JSON types, with the file and line of the first conflict if known.
    Mixed(Option<String>),
}

/// The keys of the objects seen at one JSON path, in order of first appearance, with a summary of
/// each key's values.
#[derive(Default)]
pub struct ObservedJsonObjects {
    pub keys: Vec<String>,
    values: Vec<(JsonKey, ObservedJsonValues)>,
    index_by_key: HashMap<String, usize>,
}

/// A closure that formats a record's file and line. It is called only when a message needs them.
type LazyRecordLocation<'a> = &'a dyn Fn() -> String;

impl ObservedJsonObjects {
    /// Adds the object whose opening brace was the latest token.
    pub fn add(
        &mut self,
        tokens: &mut JsonTokenizer,
        place: LazyRecordLocation,
    ) -> Result<(), JsonErrorMessage> {
        // Most objects list their keys in the same order, so the next known key is tried first.
        let mut guess = 0;
        loop {
            let at = if self.values.get(guess).is_some_and(|(key, _)| tokens.skip_key(key)) {
                Some(guess)
            } else if tokens.next_inside()? == JsonToken::Key {
                tokens.colon()?;
                self.index_of(&String::from_utf8_lossy(tokens.text()))
            } else {
                return Ok(());
            };
            let first = tokens.value()?;
            match at {
                Some(at) => self.values[at].1.add(first, tokens, place)?,
                None => nested::skip(first, tokens)?,
            }
            guess = at.map_or(guess, |at| at + 1);
        }
    }

    /// Merges in the summary of objects that appear later in the input.
    pub fn merge(&mut self, later: Self) {
        for (key, (_, later)) in later.keys.iter().zip(later.values) {
            if let Some(at) = self.index_of(key) {
                self.values[at].1.merge(later);
            }
        }
    }

    /// Returns the position of `key`, which is added if it is new and the key limit allows.
    fn index_of(&mut self, key: &str) -> Option<usize> {
        let known = self.index_by_key.get(key).copied();
        if known.is_some() || self.keys.len() > MAX_RECORD_KEYS {
            return known;
        }
        self.index_by_key.insert(key.to_owned(), self.keys.len());
        self.keys.push(key.to_owned());
        self.values.push((JsonKey::new(key), ObservedJsonValues::Unseen));
        Some(self.keys.len() - 1)
    }

    /// Returns the conversion for each key and the resulting schema. `given` looks up a field's
    /// `-type` override.
    pub fn resolve<'a>(
        &self,
        auto: &AutoStorageOptions,
        given: &dyn Fn(&str) -> Option<&'a Type>,
        warnings: &mut Vec<Warning>,
    ) -> (JsonObjectMapping, Schema) {
        let names = field_names(self.keys.iter().map(String::as_str));
        let member = |((key, name), (_, values)): ((&String, String), &(_, ObservedJsonValues))| {
            let (conversion, field) = match given(&name) {
                Some(ty) => (JsonConversion::Cast(ty.clone()), Field::new(&name, ty.clone())),
                None => values.resolve(&name, auto, warnings),
            };
            let loaded =
                Field::loaded(&name, key, field.ty).with_logical_type(field.metadata.logical_type);
            (JsonFieldSpec { key: JsonKey::new(key), name, conversion }, loaded)
        };
        let (members, fields): (Vec<_>, Vec<_>) =
            self.keys.iter().zip(names).zip(&self.values).map(member).unzip();
        (JsonObjectMapping::new(&self.keys, members), Schema::closed(fields))
    }
}

impl ObservedJsonValues {
    /// Adds the value whose first token, `first`, was the latest.
    #[inline(always)]
    fn add(
        &mut self,
        first: JsonToken,
        tokens: &mut JsonTokenizer,
        place: LazyRecordLocation,
    ) -> Result<(), JsonErrorMessage> {
        match (&mut *self, first) {
            (Self::Numbers(precision), JsonToken::OtherNumber) => {
                precision.merge(RequiredPrecision::of(tokens.text()))
            }
            (Self::Numbers(precision), JsonToken::Integer | JsonToken::Decimal) => {
                precision.add_plain(tokens.text(), first == JsonToken::Decimal)
            }
            (Self::Strings(inferrer), JsonToken::Text) => {
                if inferrer.may_be_dates() && !tokens.text().is_empty() {
                    inferrer.add(tokens.text(), || 0);
                }
            }
            (Self::Objects(objects), JsonToken::StartObject) => {
                objects.add(tokens, place)?;
                self.limit_keys();
            }
            (_, JsonToken::Null) | (Self::Booleans, JsonToken::True | JsonToken::False) => {}
            _ => return self.add_other(first, tokens, place),
        }
        Ok(())
    }

    /// Adds an array, a map, or a value that is the first of its type.
    fn add_other(
        &mut self,
        first: JsonToken,
        tokens: &mut JsonTokenizer,
        place: LazyRecordLocation,
    ) -> Result<(), JsonErrorMessage> {
        match (&mut *self, first) {
            (Self::Arrays(values), JsonToken::StartArray) => loop {
                match tokens.next_inside()? {
                    JsonToken::EndArray => return Ok(()),
                    item => values.add(item, tokens, place)?,
                }
            },
            (Self::Mixed(_), _) | (Self::Maps, JsonToken::StartObject) => {
                nested::skip(first, tokens)
            }
            (Self::Unseen, _) => {
                *self = match first {
                    JsonToken::Text => Self::Strings(Box::default()),
                    _ if first.is_number() => Self::Numbers(RequiredPrecision::default()),
                    JsonToken::StartArray => Self::Arrays(Box::default()),
                    JsonToken::StartObject => Self::Objects(ObservedJsonObjects::default()),
                    _ => Self::Booleans,
                };
                self.add(first, tokens, place)
            }
            _ => {
                *self = Self::Mixed(Some(place()));
                nested::skip(first, tokens)
            }
        }
    }

    fn merge(&mut self, later: Self) {
        match (&mut *self, later) {
            (_, Self::Unseen)
            | (Self::Mixed(_), _)
            | (Self::Maps, Self::Maps | Self::Objects(_))
            | (Self::Booleans, Self::Booleans) => {}
            (Self::Numbers(own), Self::Numbers(later)) => own.merge(later),
            (Self::Strings(own), Self::Strings(later)) => own.merge(&later),
            (Self::Arrays(own), Self::Arrays(later)) => own.merge(*later),
            (Self::Objects(own), Self::Objects(later)) => own.merge(later),
            (Self::Unseen, later)
            | (Self::Objects(_), later @ Self::Maps)
            | (_, later @ Self::Mixed(_)) => *self = later,
            _ => *self = Self::Mixed(None),
        }
        self.limit_keys();
    }

    #[inline]
    fn limit_keys(&mut self) {
        if matches!(self, Self::Objects(objects) if objects.keys.len() > MAX_TUPLE_KEYS) {
            *self = Self::Maps;
        }
    }

    /// Returns the conversion for these values and a field named `value` of the inferred type.
    /// `name` is used in warnings.
    fn resolve(
        &self,
        name: &str,
        auto: &AutoStorageOptions,
        warnings: &mut Vec<Warning>,
    ) -> (JsonConversion, Field) {
        let mut logical_type = None;
        let (conversion, ty) = match self {
            Self::Booleans => (JsonConversion::Boolean, Type::Boolean),
            Self::Numbers(precision) if let Some(ty) = precision.ty() => {
                (JsonConversion::Number(ty.clone()), ty)
            }
            Self::Strings(_) if auto.has_no_dates => (JsonConversion::Text, Type::Chararray),
            Self::Strings(inferrer) => {
                match infer(auto, name, name, &[(inferrer, &FileLocaleHints::default())]) {
                    mut inferred if inferred.ty == Type::DateTime && !inferrer.has_placeholder => {
                        warnings.extend(inferred.warning);
                        logical_type = inferred.logical_type;
                        (JsonConversion::Dates(inferred.value_formats.remove(0)), Type::DateTime)
                    }
                    _ => (JsonConversion::Text, Type::Chararray),
                }
            }
            Self::Objects(objects) if !objects.keys.is_empty() => {
                let (members, schema) = objects.resolve(auto, &|_| None, warnings);
                (JsonConversion::Tuple(members), Type::Tuple(schema))
            }
            Self::Objects(_) | Self::Maps => (JsonConversion::Map, Type::map(Type::Chararray)),
            Self::Arrays(values) => match values.resolve(name, auto, warnings) {
                (item, Field { ty: Type::Tuple(rows), .. }) => {
                    (JsonConversion::Bag(item.into()), Type::bag(rows))
                }
                (item, field) => (JsonConversion::Bag(item.into()), Type::plain_bag(field)),
            },
            Self::Unseen => (JsonConversion::Text, Type::Chararray),
            Self::Numbers(_) | Self::Mixed(_) => {
                let message = format!(
                    "the field `{name}` was loaded as text, because its values are of unlike types"
                );
                let place = if let Self::Mixed(place) = self { place.clone() } else { None };
                let hint = "cast it to the type that it should have";
                warnings.push(Warning::new(message).hint(hint).examples(place));
                (JsonConversion::Text, Type::Chararray)
            }
        };
        (conversion, Field::new("value", ty).with_logical_type(logical_type))
    }
}
