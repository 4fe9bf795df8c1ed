//! Column lineage as Pigbook's own JSON, and as OpenLineage's events.

use std::collections::BTreeMap;
use std::time::SystemTime;

use pigbook_session::{ColumnLineage, Dataset, FieldLineage, InputField};
use serde_json::{Map, Value, json};

use crate::checking::place_json;

/// OpenLineage requires a URI for the program that made an event. This is a package URL.
const PRODUCER: &str = concat!("pkg:pypi/pigbook@", env!("CARGO_PKG_VERSION"));
const JOB_EVENT: &str = "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/JobEvent";

pub fn outputs<'a>(scripts: impl Iterator<Item = (&'a str, &'a Vec<ColumnLineage>)>) -> Value {
    let field = |FieldLineage { name, ty, inputs }: &FieldLineage| json!({ "name": name, "type": ty, "inputs": input_fields(inputs) });
    let output = |script: &str, lineage: &ColumnLineage| {
        json!({
            "script": script, "alias": lineage.alias, "place": place_json(lineage.span.as_ref()),
            "stored": lineage.dataset.as_ref().map(|it| &it.written),
            "loads": Vec::from_iter(lineage.inputs.iter().map(|it| &it.written)),
            "fields": Vec::from_iter(lineage.fields.iter().map(field)),
            "rows": input_fields(&lineage.rows),
        })
    };
    let all = scripts.flat_map(|(script, all)| all.iter().map(move |it| output(script, it)));
    json!({ "outputs": Vec::from_iter(all) })
}

fn input_fields(inputs: &[InputField]) -> Value {
    let input = |InputField { dataset, field, role, through, origins, .. }: &InputField| {
        let (kind, subtype) = role.open_lineage();
        json!({
            "dataset": dataset.written, "field": field, "type": kind, "subtype": subtype,
            "through": through, "origins": input_fields(origins),
        })
    };
    inputs.iter().map(input).collect()
}

/// Returns the static lineage of one script. A consumer joins the events of several scripts by the
/// names of their datasets, so origins are left out. A DUMP writes no dataset, so it is too.
pub fn job_event(script: &str, lineages: &[ColumnLineage]) -> Value {
    let stored = || lineages.iter().filter_map(|it| Some((it.dataset.as_ref()?, it)));
    let mut inputs = Vec::new();
    for input in stored().flat_map(|(_, lineage)| &lineage.inputs).map(dataset) {
        inputs.extend((!inputs.contains(&input)).then_some(input));
    }
    let output = |(stored, lineage): (&Dataset, &ColumnLineage)| {
        let lineage_of = |it: &FieldLineage| {
            (it.name.clone(), json!({ "inputFields": facet_inputs(&it.inputs) }))
        };
        let fields = Map::from_iter(lineage.fields.iter().map(lineage_of));
        let types = lineage.fields.iter().map(|it| json!({ "name": it.name, "type": it.ty }));
        let columns = json!({ "fields": fields, "dataset": facet_inputs(&lineage.rows) });
        let mut output = dataset(stored);
        output["facets"] = json!({
            "schema": facet("SchemaDatasetFacet", json!({ "fields": Vec::from_iter(types) })),
            "columnLineage": facet("ColumnLineageDatasetFacet", columns),
        });
        output
    };
    json!({
        "eventTime": humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
        "producer": PRODUCER, "schemaURL": JOB_EVENT,
        "job": { "namespace": "pigbook", "name": script },
        "inputs": inputs, "outputs": Vec::from_iter(stored().map(output)),
    })
}

fn dataset(Dataset { namespace, name, .. }: &Dataset) -> Value {
    json!({ "namespace": namespace, "name": name })
}

fn facet(name: &str, mut content: Value) -> Value {
    content["_producer"] = PRODUCER.into();
    content["_schemaURL"] =
        format!("https://openlineage.io/spec/facets/1-2-0/{name}.json#/$defs/{name}").into();
    content
}

/// Returns one entry for each loaded field, with a transformation for each of its roles.
fn facet_inputs(inputs: &[InputField]) -> Vec<Value> {
    let mut entries = BTreeMap::<_, Vec<Value>>::new();
    for input in inputs.iter().filter(|it| it.field != InputField::ROWS) {
        let (kind, subtype) = input.role.open_lineage();
        let through = Vec::from_iter(input.through.iter().map(|code| format!("through {code}")));
        let transformation =
            json!({ "type": kind, "subtype": subtype, "description": through.join(", ") });
        // A consumer follows a field by its name, so that must be the one it was stored under.
        let Dataset { namespace, name, .. } = &input.dataset;
        let stored =
            input.stored_as.iter().filter(|(it, _)| it.namespace == *namespace && it.name == *name);
        let mut fields = Vec::from_iter(stored.map(|(_, field)| field));
        fields.extend(fields.is_empty().then_some(&input.field));
        for field in fields {
            entries.entry((namespace, name, field)).or_default().push(transformation.clone());
        }
    }
    let entry = |((namespace, name, field), transformations)| json!({ "namespace": namespace, "name": name, "field": field, "transformations": transformations });
    entries.into_iter().map(entry).collect()
}
