//! Seeded random schemas and rows.

use pigbook_data::datetime::{DateTime, Zone};
use pigbook_data::{BigDecimal, BigInt, Field, Schema, Type, Value};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::sandbox::Row;

/// What a format is able to keep.
#[derive(Clone, Copy)]
pub struct Limits<'a> {
    pub types: &'a [Type],
    /// How deeply tuples, bags and maps may nest.
    pub depth: usize,
    /// The types of a map's values.
    pub in_maps: &'a [Type],
    /// What text is made of. It starts and ends with a letter.
    pub pieces: &'a [&'a str],
}

pub struct Generator<'a> {
    pub random: StdRng,
    limits: Limits<'a>,
}

impl<'a> Generator<'a> {
    pub fn new(seed: u64, limits: Limits<'a>) -> Self {
        Self { random: StdRng::seed_from_u64(seed), limits }
    }

    /// Its first field is a long that numbers the rows.
    pub fn relation(&mut self, rows: usize) -> (Schema, Vec<Row>) {
        let rest = self.schema(self.limits.depth);
        let row = |at| [vec![Value::Long(at as i64)], self.row(&rest)].concat();
        let rows = (0..rows).map(row).collect();
        let fields = [Field::new("id", Type::Long)].into_iter().chain(rest.fields().to_vec());
        (Schema::closed(fields), rows)
    }

    fn schema(&mut self, depth: usize) -> Schema {
        let width = self.random.random_range(1..5);
        Schema::closed((0..width).map(|at| Field::new(&format!("f{at}"), self.ty(depth))))
    }

    fn ty(&mut self, depth: usize) -> Type {
        match self.random.random_range(0..6) {
            0 if depth > 0 => Type::Tuple(self.schema(depth - 1)),
            1 if depth > 0 => Type::bag(self.schema(depth - 1)),
            2 if depth > 0 => {
                Type::map(self.limits.in_maps.choose(&mut self.random).unwrap().clone())
            }
            _ => self.limits.types.choose(&mut self.random).unwrap().clone(),
        }
    }

    fn row(&mut self, schema: &Schema) -> Row {
        schema.fields().iter().map(|field| self.value(&field.ty)).collect()
    }

    fn value(&mut self, ty: &Type) -> Value {
        let (number, count) = (self.random.random::<i64>(), self.random.random_range(0..4));
        match ty {
            _ if self.random.random_ratio(1, 6) => Value::Null,
            Type::Boolean => Value::Boolean(number > 0),
            Type::Int => Value::Int(number as i32),
            Type::Long => Value::Long(number),
            Type::Float => Value::Float(number as f32 / 1e15),
            Type::Double => Value::Double(number as f64 / 10f64.powi(count * 9) + 0.5),
            Type::BigInteger => Value::BigInteger(BigInt::from(number) * number),
            Type::BigDecimal => Value::BigDecimal(BigDecimal::new(number.into(), count.into())),
            Type::DateTime => {
                Value::DateTime(DateTime::new(number % 4_000_000_000_000, Zone::utc()))
            }
            Type::Chararray => Value::Chararray(self.text()),
            Type::Null | Type::Raw | Type::Dyn => Value::Bytes(self.text().into()),
            Type::Tuple(schema) => Value::Tuple(self.row(schema)),
            Type::Bag(bag) => Value::Bag((0..count).map(|_| self.row(&bag.rows)).collect()),
            Type::Map(map) => {
                Value::map((0..count).map(|at| (format!("k{at}"), self.value(&map.values))))
            }
        }
    }

    fn text(&mut self) -> String {
        let count = self.random.random_range(0..5);
        let middle: String =
            (0..count).map(|_| *self.limits.pieces.choose(&mut self.random).unwrap()).collect();
        format!("x{middle}y")
    }
}
