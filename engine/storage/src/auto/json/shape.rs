//! The types that JSON values call for, and the reading of values as those types.

use std::collections::HashMap;

use pigbook_data::cast::{self, Failures};
use pigbook_data::{Env, Field, Result, Schema, Type, Value, Warning, number};

use super::tree::{Json, Object};
use crate::InputFile;
use crate::auto::Auto;
use crate::auto::cell::{Spelling, Trouble};
use crate::auto::tally::Tally;
use crate::json::tokens::Token;
use crate::typed::names::field_names;

/// An object with more keys than this has data for keys, and becomes a map.
const WIDEST_TUPLE: usize = 200;
const WIDEST_ROW: usize = 10_000;

#[derive(Default)]
enum Shape {
    /// Nothing but null so far.
    #[default]
    Unseen,
    Boolean,
    Long,
    /// Whole numbers, some beyond a long.
    BigInteger,
    Double,
    /// Strings, which may prove to be dates.
    Strings(Box<Tally>),
    Dates(Spelling),
    Tuple(Members),
    Bag(Box<Shape>),
    Map,
    /// Values of unlike kinds, with the place of the first that differed.
    Mixed(String),
    /// What `-type` asks for.
    Given(Type),
}

#[derive(Default)]
pub struct Members {
    keys: Vec<String>,
    shapes: Vec<Shape>,
    places: HashMap<String, usize>,
    /// The keys as field names, once they are settled.
    names: Vec<String>,
}

type Place<'a> = &'a dyn Fn() -> String;

impl Members {
    pub fn add(&mut self, object: &Object, place: Place) {
        for (key, value) in object {
            if !self.places.contains_key(&**key) && self.keys.len() <= WIDEST_ROW {
                self.places.insert(key.to_string(), self.keys.len());
                self.keys.push(key.to_string());
                self.shapes.push(Shape::Unseen);
            }
            self.places.get(&**key).into_iter().for_each(|&at| self.shapes[at].add(value, place));
        }
    }

    /// Ends the survey of a file's records, and says what there is to remark on.
    pub fn settle(&mut self, auto: &Auto, file: &InputFile) -> Result<Vec<Warning>> {
        if self.keys.len() > WIDEST_ROW {
            return Err(
                file.unreadable(format!("its records have more than {WIDEST_ROW} different keys"))
            );
        }
        let mut remarks = Vec::new();
        let names = field_names(self.keys.iter().map(String::as_str));
        auto.check_types(&names)?;
        for (name, shape) in names.iter().zip(&mut self.shapes) {
            auto.type_of(name).into_iter().for_each(|ty| *shape = Shape::Given(ty.clone()));
        }
        self.settle_each(auto, &mut remarks);
        Ok(remarks)
    }

    fn settle_each(&mut self, auto: &Auto, remarks: &mut Vec<Warning>) {
        self.names = field_names(self.keys.iter().map(String::as_str));
        self.shapes
            .iter_mut()
            .zip(&self.names)
            .for_each(|(shape, name)| shape.settle(name, auto, remarks));
    }

    pub fn schema(&self) -> Schema {
        Schema::closed(
            self.names.iter().zip(&self.shapes).map(|(name, shape)| Field::new(name, shape.ty())),
        )
    }
}

impl Shape {
    fn add(&mut self, value: &Json, place: Place) {
        let own = match value {
            Json::Simple(Token::Null) => return,
            Json::Simple(Token::Number(text)) if text.contains(['.', 'e', 'E', 'N', 'I']) => {
                Self::Double
            }
            Json::Simple(Token::Number(text)) if number::parse_long(text.as_bytes()).is_none() => {
                Self::BigInteger
            }
            Json::Simple(Token::Number(_)) => Self::Long,
            Json::Simple(Token::Boolean(_)) => Self::Boolean,
            _ => Self::Unseen,
        };
        match (&mut *self, value, own) {
            (Self::Mixed(_), ..) | (Self::Map, Json::Object(_), _) => {}
            (Self::Strings(tally), Json::Simple(Token::Text(text)), _) if !text.is_empty() => {
                tally.add(text, place)
            }
            (Self::Strings(_), Json::Simple(Token::Text(_)), _)
            | (Self::Boolean, _, Self::Boolean) => {}
            (Self::Bag(item), Json::Array(items), _) => {
                items.iter().for_each(|it| item.add(it, place))
            }
            (Self::Tuple(members), Json::Object(object), _) => {
                members.add(object, place);
                if members.keys.len() > WIDEST_TUPLE {
                    *self = Self::Map;
                }
            }
            (Self::Long | Self::BigInteger | Self::Double, _, Self::Long) => {}
            (Self::Double | Self::BigInteger, _, Self::BigInteger) => {}
            (
                Self::Long | Self::BigInteger | Self::Double,
                _,
                wider @ (Self::BigInteger | Self::Double),
            ) => *self = wider,
            (Self::Unseen, _, own) => {
                *self = match value {
                    Json::Simple(Token::Text(_)) => Self::Strings(Box::default()),
                    Json::Array(_) => Self::Bag(Box::default()),
                    Json::Object(_) => Self::Tuple(Members::default()),
                    Json::Simple(_) => own,
                };
                self.add(value, place);
            }
            _ => *self = Self::Mixed(place()),
        }
    }

    fn settle(&mut self, name: &str, auto: &Auto, remarks: &mut Vec<Warning>) {
        match self {
            Self::Strings(tally) => {
                let spelling = Spelling { decimal: None, dates: auto.dates }.or(tally.evidence());
                if tally.ty(spelling) == Type::DateTime && !tally.has_placeholder() {
                    *self = Self::Dates(spelling);
                }
            }
            Self::Tuple(members) if members.keys.is_empty() => *self = Self::Map,
            Self::Tuple(members) => members.settle_each(auto, remarks),
            Self::Bag(item) => item.settle(name, auto, remarks),
            Self::Mixed(place) => remarks.push(
                Warning::new(format!(
                    "the field `{name}` was loaded as text, because its values are of unlike types"
                ))
                .hint("cast it to the type that it should have")
                .examples([place.clone()]),
            ),
            _ => {}
        }
    }

    fn ty(&self) -> Type {
        match self {
            Self::Boolean => Type::Boolean,
            Self::Long => Type::Long,
            Self::BigInteger => Type::BigInteger,
            Self::Double => Type::Double,
            Self::Dates(_) => Type::DateTime,
            Self::Unseen | Self::Strings(_) | Self::Mixed(_) => Type::Chararray,
            Self::Tuple(members) => Type::Tuple(members.schema()),
            Self::Bag(item) => Type::bag(match item.ty() {
                Type::Tuple(rows) => rows,
                other => Schema::closed([Field::new("value", other)]),
            }),
            Self::Map => Type::map(Type::Chararray),
            Self::Given(ty) => ty.clone(),
        }
    }
}

/// Reads one record.
pub struct Reader<'a> {
    pub auto: &'a Auto,
    pub env: &'a Env,
    pub place: Place<'a>,
    /// The keys that the survey never saw.
    pub unknown: Vec<String>,
}

impl Reader<'_> {
    pub fn row(
        &mut self,
        members: &Members,
        object: &Object,
        wants: impl Fn(usize) -> bool,
    ) -> Result<Vec<Value>> {
        let mut row = vec![Value::Null; members.keys.len()];
        for (guess, (key, value)) in object.iter().enumerate() {
            let is_in_order = members.keys.get(guess).is_some_and(|known| known == key);
            match if is_in_order { Some(&guess) } else { members.places.get(&**key) } {
                Some(&at) if wants(at) => {
                    row[at] = self.value(&members.shapes[at], value, &members.names[at])?
                }
                Some(_) => {}
                None => self.unknown.push(key.to_string()),
            }
        }
        Ok(row)
    }

    fn value(&mut self, shape: &Shape, json: &Json, name: &str) -> Result<Value> {
        let value = match (shape, json) {
            (_, Json::Simple(Token::Null)) => Ok(Value::Null),
            (_, Json::Simple(Token::Text(text)))
                if self.auto.nulls.iter().any(|null| null == text) =>
            {
                Ok(Value::Null)
            }
            (Shape::Unseen | Shape::Strings(_) | Shape::Mixed(_), _) => {
                Ok(Value::Chararray(json.text()))
            }
            (Shape::Boolean, Json::Simple(Token::Boolean(flag))) => Ok(Value::Boolean(*flag)),
            (Shape::Long, Json::Simple(Token::Number(text))) => {
                number::parse_long(text.as_bytes()).map(Value::Long).ok_or(Trouble::Misfit)
            }
            (Shape::BigInteger, Json::Simple(Token::Number(text))) => {
                number::parse_big_integer(text.as_bytes())
                    .map(Value::BigInteger)
                    .ok_or(Trouble::Misfit)
            }
            (Shape::Double, Json::Simple(Token::Number(text))) => {
                number::parse_double(text.as_bytes()).map(Value::Double).ok_or(Trouble::Misfit)
            }
            (Shape::Dates(_), Json::Simple(Token::Text(text))) if text.is_empty() => {
                Ok(Value::Null)
            }
            (Shape::Dates(spelling), Json::Simple(Token::Text(text))) => {
                spelling.read(text, &Type::DateTime, self.env)
            }
            (Shape::Tuple(members), Json::Object(object)) => {
                Ok(Value::Tuple(self.row(members, object, all)?))
            }
            (Shape::Map, Json::Object(object)) => {
                let entry = |(key, value): &(_, Json)| {
                    Ok((ToString::to_string(key), self.value(&Shape::Unseen, value, name)?))
                };
                Ok(Value::map(object.iter().map(entry).collect::<Result<Vec<_>>>()?))
            }
            (Shape::Bag(item), Json::Array(items)) => {
                let row = |json| {
                    Ok(match (self.value(item, json, name)?, &**item) {
                        (Value::Tuple(fields), _) => fields,
                        (_, Shape::Tuple(members)) => vec![Value::Null; members.keys.len()],
                        (value, _) => vec![value],
                    })
                };
                Ok(Value::Bag(items.iter().map(row).collect::<Result<_>>()?))
            }
            (Shape::Given(ty), _) => {
                let mut failures = Failures::default();
                let value = cast::parse_value(json.text().as_bytes(), ty, self.env, &mut failures)?;
                failures.report(&format!("the field `{name}`"), ty, self.env, |_| {
                    format!(" ({})", (self.place)())
                })?;
                Ok(value)
            }
            _ => Err(Trouble::Misfit),
        };
        value.map_err(|trouble| trouble.error(&json.text(), name, &shape.ty(), &(self.place)()))
    }
}

/// A function, since a closure here would make `row` generic without end.
fn all(_: usize) -> bool {
    true
}
