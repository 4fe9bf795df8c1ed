//! Follows lineage from each LOAD into the STOREs that wrote its files, in any of several scripts.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use pigbook_plan::Relation;
use pigbook_syntax::{SourceMap, SourceSpan};

use super::expression::RowsLineage;
use super::formats::{StoredField, stored_field, unquoted_delimiter};
use super::relation::PlanTracer;
use super::shifts::StoredText;
use super::value::{Dependencies, LoadedField};
use super::{ScriptTracer, result_names};
use crate::guard::catch_panics;
use crate::{BoundOutput, BoundScript, ColumnLineage, Dataset, FieldRole, InputField, Message};

/// Returns the lineage of each STORE and DUMP of each script. A LOAD leads to the latest STORE above
/// it that wrote its files, or else to each such STORE in the other scripts, through any `mv` or `cp`.
pub fn column_lineage(scripts: &[BoundScript]) -> Result<Vec<Vec<ColumnLineage>>, Message> {
    let traced = catch_panics(|| {
        let pipeline = Pipeline::new(scripts);
        let (mut found, mut lineages) = (HashMap::new(), vec![Vec::new(); scripts.len()]);
        for (at, output) in pipeline.outputs.iter().enumerate() {
            lineages[output.script].push(pipeline.lineage(at, &mut found));
        }
        Ok(lineages)
    });
    traced.map_err(|error| Message::new(&error, &SourceMap::default()))
}

struct Pipeline<'a> {
    scripts: &'a [BoundScript],
    tracers: Vec<ScriptTracer>,
    outputs: Vec<TracedOutput<'a>>,
    /// For each script and each of its LOADs, the indexes of the outputs that it reads.
    writers: Vec<Vec<Vec<usize>>>,
}

struct TracedOutput<'a> {
    script: usize,
    bound: &'a BoundOutput,
    traced: RowsLineage,
}

/// The origins of a script's loaded field, or with `None` those of the loaded rows.
type FoundOrigins = HashMap<(usize, usize, Option<(usize, bool)>), Rc<[InputField]>>;

impl<'a> Pipeline<'a> {
    fn new(scripts: &'a [BoundScript]) -> Self {
        let (mut tracers, mut outputs, mut first_outputs) = (Vec::new(), Vec::new(), Vec::new());
        for (script, bound) in scripts.iter().enumerate() {
            let mut plan = PlanTracer::default();
            first_outputs.push(outputs.len());
            for bound in bound.outputs() {
                let traced = plan.trace(&bound.relation);
                outputs.push(TracedOutput { script, bound, traced });
            }
            tracers.push(ScriptTracer { plan, placeholders: bound.placeholders.clone() });
        }
        let of_script = |(script, tracer): (usize, &ScriptTracer)| {
            let loads = tracer.plan.loads.iter();
            loads.map(|load| writers_of(load, script, scripts, &first_outputs)).collect()
        };
        let writers = tracers.iter().enumerate().map(of_script).collect();
        Self { scripts, tracers, outputs, writers }
    }

    fn lineage(&self, at: usize, found: &mut FoundOrigins) -> ColumnLineage {
        let TracedOutput { script, bound, traced } = &self.outputs[at];
        let tracer = &self.tracers[*script];
        let mut lineage = tracer.lineage(&bound.relation, traced, &mut |loaded, input| {
            let origins = used_as(&self.origins(*script, loaded.load, Some(loaded), found), &input);
            InputField {
                stored_as: self.stored_names(*script, loaded.load, Some(loaded)),
                origins,
                ..input
            }
        });
        for load in self.loads_of(at) {
            let origins = self.origins(*script, load, None, found).to_vec();
            if !origins.is_empty() {
                let dataset = tracer.loaded(&tracer.plan.loads[load]);
                let rows = InputField::new(
                    dataset,
                    InputField::ROWS.into(),
                    FieldRole::Filter,
                    Vec::new(),
                );
                let stored_as = self.stored_names(*script, load, None);
                lineage.rows.push(InputField { stored_as, origins, ..rows });
            }
        }
        ColumnLineage {
            alias: bound.name.clone(),
            dataset: bound.store.as_ref().map(|store| tracer.dataset(&store.location)),
            span: SourceSpan::new(bound.span, &self.scripts[*script].sources),
            ..lineage
        }
    }

    /// Returns the indexes of the LOADs that an output reads.
    fn loads_of(&self, at: usize) -> Vec<usize> {
        let TracedOutput { script, bound, .. } = &self.outputs[at];
        let loads = &self.tracers[*script].plan.loads;
        let nodes = pigbook_plan::inputs_first(std::slice::from_ref(&bound.relation));
        (0..loads.len()).filter(|&load| nodes.contains(&loads[load])).collect()
    }

    /// Returns the origins of a loaded field, or with `None` the fields that decided which rows were
    /// stored. There are none if no STORE wrote the files.
    fn origins(
        &self,
        script: usize,
        load: usize,
        field: Option<LoadedField>,
        found: &mut FoundOrigins,
    ) -> Rc<[InputField]> {
        let key = (script, load, field.map(|it| (it.position, it.is_rest)));
        if let Some(origins) = found.get(&key) {
            return origins.clone();
        }
        // Scripts that read each other's outputs form a cycle, which ends at this empty entry.
        found.insert(key, Rc::default());
        let mut all = Vec::new();
        for &writer in &self.writers[script][load] {
            let TracedOutput { script: source, traced, .. } = &self.outputs[writer];
            let dependencies =
                field.map_or(traced.rows.clone(), |it| self.stored(writer, script, it));
            for (loaded, input) in self.tracers[*source].input_fields(&dependencies) {
                let earlier = self.origins(*source, loaded.load, Some(loaded), found);
                all.extend(if earlier.is_empty() {
                    vec![input]
                } else {
                    used_as(&earlier, &input)
                });
            }
            for earlier in self.loads_of(writer).into_iter().filter(|_| field.is_none()) {
                all.extend_from_slice(&self.origins(*source, earlier, None, found));
            }
        }
        let origins: Rc<[InputField]> = merged(all).into();
        found.insert(key, origins.clone());
        origins
    }

    /// Returns the dependencies of what an output stored in the field that a script loads.
    fn stored(&self, writer: usize, script: usize, field: LoadedField) -> Dependencies {
        let row = &self.outputs[writer].traced.row;
        let (position, mut own) = match self.stored_field(writer, script, field) {
            StoredField::None => return Dependencies::default(),
            StoredField::At(position) => (position, row.field(position).all()),
            StoredField::From(position) => (position, row.skip(position).all()),
            StoredField::Any => return row.all().used_as(FieldRole::Transformation),
        };
        if let Some(text) = self.stored_text(writer, script, field) {
            own.add(&text.shifted_into(position));
        }
        own
    }

    fn stored_text(
        &self,
        writer: usize,
        script: usize,
        field: LoadedField,
    ) -> Option<StoredText<'_>> {
        let TracedOutput { script: source, bound, traced } = &self.outputs[writer];
        let node = &self.tracers[script].plan.loads[field.load];
        let loader = self.scripts[script].loaders.get(&node.label.span)?;
        Some(StoredText {
            delimiter: unquoted_delimiter(&bound.store.as_ref()?.definition, loader)?,
            relation: &bound.relation,
            row: &traced.row,
            loads: &self.tracers[*source].plan.loads,
            loaders: &self.scripts[*source].loaders,
        })
    }

    /// Returns the names under which a loaded field, or with `None` the rows, were stored.
    fn stored_names(
        &self,
        script: usize,
        load: usize,
        field: Option<LoadedField>,
    ) -> Vec<(Dataset, String)> {
        let mut all = Vec::new();
        for &writer in &self.writers[script][load] {
            let TracedOutput { script: source, bound, traced } = &self.outputs[writer];
            let Some(store) = &bound.store else { continue };
            let mut names = result_names(&bound.relation.schema, &traced.row);
            // The last name of an open row also stands for all later positions.
            let is_open = bound.relation.schema.element().is_some();
            let index = |at: usize, count: usize| at.min(count - usize::from(is_open));
            let text = field.and_then(|field| self.stored_text(writer, script, field));
            let first = |at: usize| text.as_ref().and_then(|it| it.first_nested(at)).unwrap_or(at);
            let names = match field.map(|field| self.stored_field(writer, script, field)) {
                None => vec![InputField::ROWS.to_owned()],
                Some(StoredField::None) => Vec::new(),
                Some(StoredField::At(at)) => {
                    let [first, last] = [first(at), at].map(|at| index(at, names.len()));
                    names.into_iter().take(last + 1).skip(first).collect()
                }
                Some(StoredField::From(at)) => names.split_off(index(first(at), names.len())),
                Some(StoredField::Any) => names,
            };
            let dataset = self.tracers[*source].dataset(&store.location);
            all.extend(names.into_iter().map(|name| (dataset.clone(), name)));
        }
        all
    }

    fn stored_field(&self, writer: usize, script: usize, field: LoadedField) -> StoredField {
        let (bound, node) =
            (self.outputs[writer].bound, &self.tracers[script].plan.loads[field.load]);
        let formats = bound.store.as_ref().zip(self.scripts[script].loaders.get(&node.label.span));
        formats.map_or(StoredField::Any, |(store, loader)| {
            stored_field((&store.definition, &bound.relation.schema), (loader, &node.schema), field)
        })
    }
}

/// Returns the outputs that wrote the files of a LOAD in the script `reader`. `first_outputs` has the
/// index of each script's first output.
fn writers_of(
    load: &Relation,
    reader: usize,
    scripts: &[BoundScript],
    first_outputs: &[usize],
) -> Vec<usize> {
    let reads = scripts[reader].reads.iter().filter(|(node, ..)| node == load);
    // Each entry has some files, a script and a point in it, and the scripts that led there.
    let mut pending =
        Vec::from_iter(reads.map(|(_, files, at)| (files.clone(), reader, *at, vec![reader])));
    let (mut writers, mut seen) = (BTreeSet::new(), HashSet::new());
    while let Some((files, script, at, later)) = pending.pop() {
        if !seen.insert((files.clone(), script, at)) {
            continue;
        }
        let sources = files.sources_after(&scripts[script].changes[..at]);
        writers.extend(sources.stores.iter().map(|output| first_outputs[script] + output));
        let mut through = later.clone();
        through.extend((!later.contains(&script)).then_some(script));
        pending.extend(
            sources.copies.into_iter().map(|(from, at)| (from, script, at, through.clone())),
        );
        // The order of the scripts is not known, so older files may be from the end of any other.
        if sources.may_be_older && later.contains(&script) {
            let others = (0..scripts.len())
                .filter(|&it| !later.contains(&it) && files.is_written_by(&scripts[it].changes));
            pending.extend(
                others.map(|it| (files.clone(), it, scripts[it].changes.len(), later.clone())),
            );
        }
    }
    writers.into_iter().collect()
}

/// Returns the origins of a field as they affect a result in which the field is `input`.
fn used_as(origins: &[InputField], input: &InputField) -> Vec<InputField> {
    let used = origins.iter().map(|origin| InputField {
        role: origin.role.then(input.role),
        through: origin.through.iter().chain(&input.through).cloned().collect(),
        ..origin.clone()
    });
    merged(used.collect())
}

/// Joins the entries for the same field and role, and puts the direct ones first.
fn merged(inputs: Vec<InputField>) -> Vec<InputField> {
    let mut all = BTreeMap::<_, BTreeSet<String>>::new();
    for InputField { dataset, field, role, through, .. } in inputs {
        all.entry((!role.is_direct(), dataset, field, role)).or_default().extend(through);
    }
    let input = |((_, dataset, field, role), through): (_, BTreeSet<String>)| {
        InputField::new(dataset, field, role, through.into_iter().collect())
    };
    all.into_iter().map(input).collect()
}
