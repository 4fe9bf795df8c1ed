//! Reads the rows of a table as its survey found them to be.

use std::sync::Arc;

use pigbook_data::text::excerpt;
use pigbook_data::{Builder, Column, Error, Result, Type, Value, Warning};

use super::Auto;
use super::cell::{Spelling, Trouble};
use super::source::cell;
use super::survey::{Survey, Surveyed};
use crate::Chunks;
use crate::chunk::{Columns, Rows, chunks};
use crate::loader::Scan;
use crate::text::Block;
use crate::typed::Target;
use crate::typed::names::{align, warn_of_surplus};

pub fn read(auto: &Auto, scan: Scan) -> Result<Chunks> {
    let own = Survey::of(auto, scan.file)?;
    let model = if scan.model == scan.file { own.clone() } else { Survey::of(auto, scan.model)? };
    let places = align(&model.names(), &own.names(), scan.file, scan.env);
    warn_of_surplus(&places, &own.names(), scan.file, scan.env);
    let blocks =
        own.source.blocks(auto, scan.file, scan.range.clone(), scan.chunk_rows, scan.env)?;
    let reading =
        Arc::new(Reading { auto: auto.clone(), own, model, places, target: Target::of(&scan) });
    if scan.range.start == 0 {
        reading.remarks().for_each(|remark| scan.env.warnings.add(remark.clone()));
    }
    let batches = blocks.map(move |block| {
        let block = reading.own.top.body(block?)?;
        reading.check_shape(&block)?;
        let bytes = block.bytes;
        Ok((Cells { block, reading: reading.clone() }, bytes))
    });
    Ok(chunks(batches, scan.chunk_rows))
}

struct Reading {
    auto: Auto,
    own: Arc<Survey>,
    /// The survey that gave the relation its schema.
    model: Arc<Survey>,
    /// For each column of the model, its place among this file's.
    places: Vec<Option<usize>>,
    target: Target,
}

impl Reading {
    /// What the survey has to say of the table, and of the fields that keep the type it gave them.
    fn remarks(&self) -> impl Iterator<Item = &Warning> {
        let remark = |(at, field): (usize, &pigbook_data::Field)| {
            let (own, _) = self.column(at)?;
            own.remark.as_ref().filter(|_| field.ty == own.ty)
        };
        self.own
            .top
            .remarks
            .iter()
            .chain(self.target.schema.fields().iter().enumerate().filter_map(remark))
    }

    /// This file's column for a field, and the model's.
    fn column(&self, index: usize) -> Option<(&Surveyed, &Surveyed)> {
        Some((&self.own.columns[(*self.places.get(index)?)?], &self.model.columns[index]))
    }

    fn check_shape(&self, block: &Block) -> Result<()> {
        let (table, columns) = (&block.table, &self.own.columns);
        let width = columns.last().map_or(0, |column| column.place + 1);
        let unused: Vec<_> = (0..width)
            .filter(|&at| columns.binary_search_by_key(&at, |it| it.place).is_err())
            .collect();
        let example = |row: usize| {
            let line = table
                .fields(row)
                .collect::<Vec<_>>()
                .join(&self.own.source.delimiter().unwrap_or(b','));
            format!("{} ({})", excerpt(&line), block.place(row))
        };
        let (mut short, mut totals) = (Vec::new(), Vec::new());
        for row in 0..table.len() {
            if unused
                .iter()
                .copied()
                .chain(width..table.width(row))
                .any(|at| !cell(table, row, at).is_empty())
            {
                return Err(Error::new(format!("a row has more values than the table has columns: {}", example(row))).hint(
                    "put quotes around a value that holds the separator; if the header or the separator \
                     was mistaken, name it, as in AutoStorage('-header 3 -delimiter ;')",
                ));
            }
            short.extend(
                (table.width(row) < width && self.own.source.delimiter().is_some()).then_some(row),
            );
            totals.extend(
                is_total(cell(table, row, columns.first().map_or(0, |it| it.place))).then_some(row),
            );
        }
        let kinds = [
            (
                short,
                "rows with fewer values than the table has columns were filled with nulls",
                "check that the file is whole, and that values with line breaks are in quotes",
            ),
            (
                totals,
                "a row that looks like a total was loaded as data",
                "leave it out with a FILTER on its first field",
            ),
        ];
        for (rows, message, hint) in kinds.into_iter().filter(|(rows, ..)| !rows.is_empty()) {
            let warning = Warning::new(message).hint(hint).count(rows.len());
            self.target.env.warnings.add(warning.examples(rows.into_iter().map(example)));
        }
        Ok(())
    }
}

fn is_total(cell: &[u8]) -> bool {
    let cell = cell.strip_suffix(b":").unwrap_or(cell);
    ["total", "totals", "subtotal", "grand total"]
        .iter()
        .any(|word| word.as_bytes().eq_ignore_ascii_case(cell))
}

struct Cells {
    block: Block,
    reading: Arc<Reading>,
}

impl Columns for Cells {
    fn len(&self) -> usize {
        self.block.table.len()
    }

    fn column(&self, index: usize, rows: Rows) -> Result<Column> {
        let Reading { auto, target: Target { schema, env, .. }, .. } = &*self.reading;
        let ty = schema.column(index);
        let Some((own, model)) = self.reading.column(index) else {
            return Ok(Column::nulls(ty, rows.len()));
        };
        let spelling: Spelling = own.spelling.or(model.spelling);
        let is_chosen = ty != model.ty || auto.type_of(&model.name).is_some();
        let read = if is_chosen { Spelling::read_leniently } else { Spelling::read };
        let (mut builder, mut nulled) = (Builder::new(&ty), Vec::new());
        for row in rows.iter() {
            let bytes = cell(&self.block.table, row, own.place);
            if bytes.is_empty() || auto.nulls.iter().any(|null| null.as_bytes() == bytes) {
                builder.push_null();
            } else if matches!(ty, Type::Chararray | Type::Raw) {
                builder.push_bytes(bytes);
            } else {
                let text = str::from_utf8(bytes).unwrap_or_default();
                let value = read(spelling, text, &ty, env).or_else(|trouble| match trouble {
                    Trouble::Misfit if !is_chosen => Err(trouble),
                    Trouble::Misfit | Trouble::Placeholder => {
                        nulled.push(row);
                        Ok(Value::Null)
                    }
                    _ => Err(trouble),
                });
                builder.push(
                    &value
                        .map_err(|it| it.error(text, &model.name, &ty, &self.block.place(row)))?,
                );
            }
        }
        self.report(&nulled, own, &ty)?;
        builder.finish()
    }
}

impl Cells {
    fn report(&self, nulled: &[usize], column: &Surveyed, ty: &Type) -> Result<()> {
        let Some(&first) = nulled.first() else { return Ok(()) };
        let (env, name, ty) = (&self.reading.target.env, &column.name, ty.name());
        let text = |row| cell(&self.block.table, row, column.place);
        let example = |&row: &usize| format!("{} ({})", excerpt(text(row)), self.block.place(row));
        let hint = format!(
            "if that is how the file says \"no value\", name it: AutoStorage('-null {}')",
            excerpt(text(first)).trim_matches('\'')
        );
        if env.strict {
            return Err(Error::new(format!(
                "the field `{name}` cannot be read as {ty}: {}",
                example(&first)
            ))
            .hint(hint));
        }
        let warning =
            Warning::new(format!("the field `{name}` could not be read as {ty} and became null"));
        env.warnings
            .add(warning.hint(hint).count(nulled.len()).examples(nulled.iter().map(example)));
        Ok(())
    }
}
