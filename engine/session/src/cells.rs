//! Cuts values down to what a table shows.

use pigbook_data::{Column, Result, Rows, Schema, Type, Value};

use crate::Cell;
use crate::settings::Display;

impl Display {
    /// The first `most` rows.
    pub fn rows(&self, rows: &Rows, schema: &Schema, most: usize) -> Result<Vec<Vec<Cell>>> {
        let mut shown = Vec::new();
        for batch in rows.batches() {
            let columns = Column::of_batch(schema, batch);
            for row in 0..batch.num_rows().min(most - shown.len()) {
                shown.push(self.row(schema, &columns, row)?);
            }
        }
        Ok(shown)
    }

    pub fn cells(&self, fields: &[Value]) -> Vec<Cell> {
        fields.iter().map(|field| self.cell(field)).collect()
    }

    pub fn cell(&self, value: &Value) -> Cell {
        use Value::*;
        match value {
            Null => Cell::Null,
            Int(_) | Long(_) | Float(_) | Double(_) => Cell::Number(value.to_string()),
            Tuple(fields) => Cell::Tuple(self.cells(fields)),
            Bag(rows) => Cell::Bag {
                rows: rows.iter().take(self.items).map(|row| self.cells(row)).collect(),
                total: rows.len(),
            },
            Map(entries) => {
                let shown = entries
                    .iter()
                    .take(self.items)
                    .map(|(key, value)| (self.key(key), self.cell(value)));
                Cell::Map { entries: shown.collect(), total: entries.len() }
            }
            _ => match self.cut(value.to_string()) {
                (text, 0) if matches!(value, BigInteger(_) | BigDecimal(_)) => Cell::Number(text),
                (text, cut) => Cell::Text { text, cut },
            },
        }
    }

    fn row(&self, schema: &Schema, columns: &[Column], row: usize) -> Result<Vec<Cell>> {
        let mut cells =
            columns.iter().map(|column| self.at(column, row)).collect::<Result<Vec<_>>>()?;
        Ok(match (schema.element(), &mut cells[..]) {
            (Some(_), [Cell::Tuple(fields)]) => std::mem::take(fields),
            _ => cells,
        })
    }

    /// Leaves the items of a huge bag in their column.
    fn at(&self, column: &Column, row: usize) -> Result<Cell> {
        let Type::Bag(bag) = column.ty() else { return Ok(self.cell(&column.value(row))) };
        if column.is_null(row) {
            return Ok(Cell::Null);
        }
        let bags = column.slice(row, 1).bags()?;
        let total = bags.item_count();
        let rows = (0..total.min(self.items)).map(|item| self.row(&bag.rows, &bags.items, item));
        Ok(Cell::Bag { rows: rows.collect::<Result<_>>()?, total })
    }

    fn key(&self, key: &str) -> String {
        match self.cut(key.to_owned()) {
            (key, 0) => key,
            (start, _) => start + "…",
        }
    }

    fn cut(&self, mut text: String) -> (String, usize) {
        let end = text.char_indices().nth(self.characters).map_or(text.len(), |(end, _)| end);
        let cut = text[end..].chars().count();
        text.truncate(end);
        text.shrink_to_fit();
        (text, cut)
    }
}
