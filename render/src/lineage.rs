//! Words for column lineage, which its text, its table and its picture share.

use pigbook_session::{ColumnLineage, FieldRole, InputField};

pub(crate) const COLUMNS: [(&str, bool); 4] =
    [("field", false), ("from", false), ("in", false), ("how", false)];

/// Returns what a lineage is of, as in `totals, stored in 'out'`.
pub(crate) fn title(lineage: &ColumnLineage) -> String {
    let alias = if lineage.alias.is_empty() { "the rows" } else { &lineage.alias };
    match &lineage.dataset {
        Some(dataset) => format!("{alias}, stored in '{}'", dataset.written),
        None => alias.to_owned(),
    }
}

pub(crate) fn role(role: FieldRole) -> &'static str {
    match role {
        FieldRole::Identity => "copied",
        FieldRole::Transformation => "computed",
        FieldRole::Aggregation => "aggregated",
        FieldRole::Conditional => "condition",
        FieldRole::Filter => "filter",
        FieldRole::Flatten => "FLATTEN",
        FieldRole::Join => "join key",
        FieldRole::GroupBy => "group key",
        FieldRole::Sort => "sort key",
        FieldRole::Window => "rank key",
    }
}

/// Returns each field of a result with its inputs, and then the rows with theirs if they have any.
pub(crate) fn targets(lineage: &ColumnLineage) -> impl Iterator<Item = (&str, &[InputField])> {
    let fields = lineage.fields.iter().map(|field| (field.name.as_str(), &field.inputs[..]));
    fields.chain((!lineage.rows.is_empty()).then_some((InputField::ROWS, &lineage.rows[..])))
}

/// Returns the rows of the table that [`COLUMNS`] heads. The origins of a field that a STORE wrote
/// are indented below it.
pub(crate) fn table_rows(lineage: &ColumnLineage) -> Vec<Vec<String>> {
    let mut rows = Vec::new();
    for (name, inputs) in targets(lineage) {
        let first = rows.len();
        for same in by_field(inputs) {
            rows.push(row("", &same));
            let origins = Vec::from_iter(same.iter().flat_map(|it| it.origins.iter().cloned()));
            rows.extend(by_field(&origins).iter().map(|same| row("← ", same)));
        }
        if inputs.is_empty() {
            rows.push(["", "", "", "from no loaded field"].map(str::to_owned).into());
        }
        rows[first][0] = name.to_owned();
    }
    rows
}

/// Groups the inputs that are the same field in several roles, in the order of their first entries.
pub(crate) fn by_field(inputs: &[InputField]) -> Vec<Vec<&InputField>> {
    let (mut groups, mut places) = (Vec::<Vec<_>>::new(), std::collections::HashMap::new());
    for input in inputs {
        let place = *places.entry((&input.dataset, &input.field)).or_insert(groups.len());
        groups.resize(groups.len().max(place + 1), Vec::new());
        groups[place].push(input);
    }
    groups
}

/// Describes the roles of one field, as in `computed, through my.parse`.
pub(crate) fn roles(same: &[&InputField]) -> String {
    let mut words: Vec<String> = Vec::new();
    let real = || same.iter().filter(|it| it.field != InputField::ROWS);
    let through = real().flat_map(|it| &it.through).map(|code| format!("through {code}"));
    for word in real().map(|it| role(it.role).to_owned()).chain(through) {
        words.extend((!words.contains(&word)).then_some(word));
    }
    words.join(", ")
}

fn row(prefix: &str, same: &[&InputField]) -> Vec<String> {
    let InputField { dataset, field, .. } = same[0];
    let is_indirect = field != InputField::ROWS && same.iter().all(|it| !it.role.is_direct());
    let how = format!("{}{}", if is_indirect { "indirect: " } else { "" }, roles(same));
    vec![String::new(), format!("{prefix}{field}"), dataset.written.clone(), how]
}
