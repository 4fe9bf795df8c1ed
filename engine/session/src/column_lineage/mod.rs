//! Column lineage, which traces each field of a result back to the loaded fields that it depends on.
//!
//! It reads only the plan. It may list a field that never matters for the actual data, but a field
//! that it does not list cannot change the result.

mod expression;
mod formats;
mod pipeline;
mod relation;
mod shifts;
mod value;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use pigbook_data::{Field, Schema};
use pigbook_plan::{Relation, RelationOp, inputs_first};
use pigbook_storage::Location;
use pigbook_syntax::Placeholders;
use pigbook_syntax::secrets::mask;

use self::expression::RowsLineage;
pub(crate) use self::formats::passes_schema;
pub use self::pipeline::column_lineage;
use self::relation::PlanTracer;
use self::value::{Dependencies, LoadedField, ValueLineage};
use crate::{ColumnLineage, Dataset, FieldLineage, FieldRole, InputField};

/// Traces the relations of one script, and names the fields that it finds.
struct ScriptTracer {
    plan: PlanTracer,
    placeholders: Placeholders,
}

/// Returns the lineage of a relation, as far back as its own LOADs. If `only` is given, it is an
/// expression on the relation's rows and its name, and takes the place of the fields.
pub(crate) fn of_relation(
    alias: String,
    relation: &Relation,
    only: Option<(String, &pigbook_plan::Expr)>,
) -> ColumnLineage {
    let mut tracer = ScriptTracer { plan: PlanTracer::default(), placeholders: Default::default() };
    let chosen = only.map(|(name, expr)| {
        let schema = Schema::closed([Field::new(&name, expr.ty.clone())]);
        relation.project(vec![expr.clone()], &relation.label).with_schema(schema)
    });
    let relation = chosen.as_ref().unwrap_or(relation);
    let traced = tracer.plan.trace(relation);
    ColumnLineage { alias, ..tracer.lineage(relation, &traced, &mut |_, input| input) }
}

impl ScriptTracer {
    /// Names the traced fields of a relation. `follow` adds what STOREs tell of a loaded field.
    fn lineage(
        &self,
        relation: &Relation,
        traced: &RowsLineage,
        follow: &mut dyn FnMut(LoadedField, InputField) -> InputField,
    ) -> ColumnLineage {
        let mut inputs = |dependencies: &Dependencies| {
            let named = self.input_fields(dependencies).into_iter();
            Vec::from_iter(named.map(|(at, input)| follow(at, input)))
        };
        let fields = result_fields(&relation.schema, &traced.row).into_iter();
        let fields =
            fields.map(|(name, ty, value)| FieldLineage { name, ty, inputs: inputs(&value) });
        let fields = fields.collect();
        let nodes = inputs_first(std::slice::from_ref(relation));
        let mut loaded = Vec::new();
        for dataset in nodes.iter().filter(|it| it.inputs.is_empty()).map(|it| self.loaded(it)) {
            loaded.extend((!loaded.contains(&dataset)).then_some(dataset));
        }
        let (alias, rows) = (String::new(), inputs(&traced.rows));
        ColumnLineage { alias, dataset: None, span: None, inputs: loaded, fields, rows }
    }

    /// Names some loaded fields, with the direct ones first.
    fn input_fields(&self, dependencies: &Dependencies) -> Vec<(LoadedField, InputField)> {
        let input =
            |(&(loaded, role), through): (&(LoadedField, FieldRole), &BTreeSet<Arc<str>>)| {
                let node = &self.plan.loads[loaded.load];
                let field = field_name(&node.schema, loaded.position, loaded.is_rest);
                let through = through.iter().map(|code| self.shown(code)).collect();
                (loaded, InputField::new(self.loaded(node), field, role, through))
            };
        let mut inputs = Vec::from_iter(dependencies.0.iter().map(input));
        inputs.sort_by_key(|(_, input)| !input.role.is_direct());
        inputs
    }

    fn loaded(&self, node: &Relation) -> Dataset {
        if let RelationOp::Load(load) = &node.op {
            return self.dataset(&load.location);
        }
        let name = node.label.alias.to_string();
        Dataset { written: name.clone(), namespace: "inmemory://".to_owned(), name }
    }

    /// Names a location as OpenLineage does, by its store and its full path.
    fn dataset(&self, location: &Location) -> Dataset {
        let written = self.shown(&location.to_string());
        // A path that starts with an unknown parameter may not be a relative one.
        let full = location.output_name().ok().filter(|_| !written.starts_with(['$', '`']));
        let full = full
            .map_or(written.clone(), |path| self.shown(&dataset_folder(&path).to_string_lossy()));
        let (namespace, name) = match full.split_once("://") {
            Some(("s3" | "s3a" | "s3n", rest)) => {
                let (bucket, key) = rest.split_once('/').unwrap_or((rest, ""));
                (format!("s3://{bucket}"), key)
            }
            Some((scheme, rest)) => {
                let (server, path) = rest.split_at(rest.find('/').unwrap_or(0));
                (format!("{scheme}://{server}"), path)
            }
            None => ("file".to_owned(), full.as_str()),
        };
        Dataset { name: name.to_owned(), namespace, written }
    }

    fn shown(&self, text: &str) -> String {
        mask(&self.placeholders.restore(text)).into_owned()
    }
}

/// Removes a final glob or part file from a path, so that a LOAD names the folder that was stored.
fn dataset_folder(path: &Path) -> &Path {
    let is_part = |name: &str| name.starts_with("part-") || name.contains(['*', '?', '[', '{']);
    let names_parts =
        |path: &&Path| path.file_name().is_some_and(|it| is_part(&it.to_string_lossy()));
    path.ancestors().find(|path| !names_parts(path)).unwrap_or(path)
}

/// Returns the names of the fields of a row. With no schema, the last may stand for all later fields.
fn result_names(schema: &Schema, row: &ValueLineage) -> Vec<String> {
    let width = if schema.is_unknown() { row.fields.len() } else { schema.fields().len() };
    let has_rest = schema.is_unknown() && (width == 0 || !row.skip(width).all().0.is_empty());
    (0..width + usize::from(has_rest)).map(|at| field_name(schema, at, at == width)).collect()
}

/// Returns the name, the type and the dependencies of each field of a row.
fn result_fields(schema: &Schema, row: &ValueLineage) -> Vec<(String, String, Dependencies)> {
    let names = result_names(schema, row);
    // An open row may be wider than its schema says.
    let open_from = schema.element().map(|_| names.len() - 1);
    let field = |(at, name): (usize, String)| {
        let ty = schema.fields().get(at).map_or("bytearray".to_owned(), |it| it.ty.to_string());
        (name, ty, if open_from == Some(at) { row.skip(at).all() } else { row.field(at).all() })
    };
    names.into_iter().enumerate().map(field).collect()
}

fn field_name(schema: &Schema, position: usize, is_rest: bool) -> String {
    match schema.fields().get(position).and_then(|field| field.name.as_deref()) {
        _ if is_rest => format!("${position}.."),
        Some(name) => name.to_owned(),
        None => format!("${position}"),
    }
}
