//! Translates relations. Each alias becomes a CTE, except that a GROUP is merged into the FOREACH
//! that reads it, so that aggregates are SQL's own and no bag is built for them.

mod auto;
mod files;
mod group;
mod join;
mod load;
mod order;
mod output;
mod rows;
mod step;
mod store;
mod text_format;
mod typed_text;

use pigbook_plan::{PigOperator, Relation, RelationOp, inputs_first};

pub(crate) use order::OrderNeed;
pub(crate) use rows::{Rows, substitute};

use crate::Result;
use crate::expr::Value;
use crate::syntax::{Source, Sql, identifier};
use crate::translator::Translator;

impl Translator<'_> {
    /// Translates `root` and all that it reads, and returns the rows of its CTE.
    fn relation(&mut self, root: &Relation) -> Result<Rows> {
        let nodes = inputs_first(std::slice::from_ref(root));
        self.find_order_needs(&nodes);
        for node in &nodes {
            let rows = self.node(node).map_err(|error| error.or_at(node.label.span))?;
            self.translated.insert(node.clone(), rows);
        }
        self.table(root)
    }

    fn node(&mut self, node: &Relation) -> Result<Rows> {
        match &node.op {
            RelationOp::Load(load) => self.load(node, load).map_err(|it| it.or_at(load.path_span)),
            RelationOp::Row(step) => self.step(node, step),
            RelationOp::Group { keys, .. } => self.group(node, keys),
            RelationOp::Distinct => self.distinct_rows(node),
            RelationOp::Join { left, right, kind, .. } => {
                self.join(node, Some((left, right, *kind)))
            }
            RelationOp::Cross => self.join(node, None),
            RelationOp::Union => self.union(node),
            RelationOp::Order(keys) => self.order(node, keys),
            RelationOp::Limit(count) => self.limit(node, count),
            RelationOp::Rank { ties, dense } => self.rank(node, ties.len(), *dense),
            RelationOp::Stream(_) => Err(self.refusal("STREAM")),
            _ => Err(self.refusal("a table that is held in memory")),
        }
    }

    /// Makes a CTE of a node, once, and returns the rows that a reader of it starts from.
    fn table(&mut self, node: &Relation) -> Result<Rows> {
        if let Some(rows) = self.named.get(node) {
            return Ok(rows.clone());
        }
        let mut rows = self.translated[node].clone();
        if self.order_needs[node] == OrderNeed::Nothing {
            rows.forget_order();
        }
        let closed = self.close(rows, Some(&node.schema));
        let (query, reader) = closed.map_err(|error| error.or_at(node.label.span))?;
        // An operator in brackets has its line and column for an alias.
        let alias = match node.label.alias.split_once('-') {
            Some((line, _)) => format!("{}_{line}", node.label.kind).to_lowercase(),
            None => node.label.alias.to_string(),
        };
        let name = identifier(&self.table_names.take(&alias), self.dialect);
        self.tables.push((name.clone(), query));
        let rows = reader.reading(Source::Table(name));
        self.named.insert(node.clone(), rows.clone());
        Ok(rows)
    }

    /// Returns the rows of a node's only input, to add clauses to. They are still the input's own
    /// SELECT if that belongs to the same statement, or is a GROUP whose bags may not be needed.
    fn open_input(&mut self, node: &Relation) -> Result<Rows> {
        let input = &node.inputs[0];
        let rows = &self.translated[input];
        let has_bags = rows.is_grouped
            && !matches!(input.label.kind, PigOperator::Foreach | PigOperator::Distinct);
        if input.label == node.label || has_bags { Ok(rows.clone()) } else { self.table(input) }
    }

    /// Translates `alias.field`. Both dialects fail if the query has several rows, as Pig does.
    pub fn scalar(&mut self, relation: &Relation) -> Result<Value> {
        if self.lambda_depth > 0 {
            return Err(self.refusal("a field of another relation inside a nested operator"));
        }
        let mut rows = self.translated[relation].clone();
        rows.forget_order();
        let (query, _) = self.close(rows, Some(&relation.schema))?;
        Ok(Value::new(Sql::Subquery(Box::new(query)), &relation.schema.column(0)))
    }
}
