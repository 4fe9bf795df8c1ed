//! Infers a Pig type for each JSON key from the values found under it.

use std::collections::HashMap;

use pigbook_data::{Field, Schema, Type, Warning};

use super::convert::{JsonConversion, JsonFieldSpec, JsonObjectMapping};
use super::tree::{JsonObject, JsonValue};
use crate::auto::AutoStorageOptions;
use crate::auto::values::{FileLocaleHints, RequiredPrecision, TypeInferrer, infer};
use crate::formats::json::tokens::JsonToken;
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
    values: Vec<ObservedJsonValues>,
    index_by_key: HashMap<String, usize>,
}

/// A closure that formats a record's file and line. It is called only when a message needs them.
type LazyRecordLocation<'a> = &'a dyn Fn() -> String;

impl ObservedJsonObjects {
    pub fn add(&mut self, object: &JsonObject, place: LazyRecordLocation) {
        for (guess, (key, value)) in object.iter().enumerate() {
            self.values_of(key, guess).into_iter().for_each(|values| values.add(value, place));
        }
    }

    /// Merges in the summary of objects that appear later in the input.
    pub fn merge(&mut self, later: Self) {
        for (guess, (key, later)) in later.keys.iter().zip(later.values).enumerate() {
            if let Some(values) = self.values_of(key, guess) {
                values.merge(later);
            }
        }
    }

    /// Returns the summary for `key`, adding one if the key is new and the key limit allows.
    /// Position `guess` is tried before the hash lookup, since most records list their keys in the
    /// same order.
    fn values_of(&mut self, key: &str, guess: usize) -> Option<&mut ObservedJsonValues> {
        if self.keys.get(guess).is_some_and(|known| known == key) {
            return self.values.get_mut(guess);
        }
        if !self.index_by_key.contains_key(key) && self.keys.len() <= MAX_RECORD_KEYS {
            self.index_by_key.insert(key.to_owned(), self.keys.len());
            self.keys.push(key.to_owned());
            self.values.push(ObservedJsonValues::Unseen);
        }
        self.values.get_mut(*self.index_by_key.get(key)?)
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
        let member = |((key, name), values): ((&String, String), &ObservedJsonValues)| {
            let (conversion, field) = match given(&name) {
                Some(ty) => (JsonConversion::Cast(ty.clone()), Field::new(&name, ty.clone())),
                None => values.resolve(&name, auto, warnings),
            };
            let loaded =
                Field::loaded(&name, key, field.ty).with_logical_type(field.metadata.logical_type);
            (JsonFieldSpec { key: key.clone(), name, conversion }, loaded)
        };
        let (members, fields): (Vec<_>, Vec<_>) =
            self.keys.iter().zip(names).zip(&self.values).map(member).unzip();
        (JsonObjectMapping::new(members), Schema::closed(fields))
    }
}

impl ObservedJsonValues {
    fn add(&mut self, value: &JsonValue, place: LazyRecordLocation) {
        match (&mut *self, value) {
            (_, JsonValue::Scalar(JsonToken::Null))
            | (Self::Mixed(_), _)
            | (Self::Maps, JsonValue::Object(_))
            | (Self::Booleans, JsonValue::Scalar(JsonToken::Boolean(_))) => {}
            (Self::Numbers(precision), JsonValue::Scalar(JsonToken::Number(text))) => {
                precision.merge(RequiredPrecision::of(text))
            }
            (Self::Strings(inferrer), JsonValue::Scalar(JsonToken::Text(text))) => {
                if !text.is_empty() && inferrer.may_be_dates() {
                    inferrer.add(text.as_bytes(), || 0);
                }
            }
            (Self::Arrays(values), JsonValue::Array(items)) => {
                items.iter().for_each(|item| values.add(item, place))
            }
            (Self::Objects(objects), JsonValue::Object(object)) => objects.add(object, place),
            (Self::Unseen, _) => {
                *self = match value {
                    JsonValue::Scalar(JsonToken::Text(_)) => Self::Strings(Box::default()),
                    JsonValue::Scalar(JsonToken::Number(_)) => {
                        Self::Numbers(RequiredPrecision::default())
                    }
                    JsonValue::Scalar(_) => Self::Booleans,
                    JsonValue::Array(_) => Self::Arrays(Box::default()),
                    JsonValue::Object(_) => Self::Objects(ObservedJsonObjects::default()),
                };
                self.add(value, place);
            }
            _ => *self = Self::Mixed(Some(place())),
        }
        self.limit_keys();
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
