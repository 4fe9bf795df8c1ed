//! What each part of a value depends on. A value's lineage has the shape of the value itself.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use pigbook_data::Schema;

use crate::FieldRole;

/// A field of one of the plan's LOADs, which are numbered in the order in which they are met.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct LoadedField {
    pub load: usize,
    pub position: usize,
    /// Whether this stands for the later fields too, in rows of unknown width.
    pub is_rest: bool,
}

/// Some loaded fields in their roles, each with the user's code that it has passed through.
#[derive(Clone, Debug, Default)]
pub(super) struct Dependencies(pub BTreeMap<(LoadedField, FieldRole), BTreeSet<Arc<str>>>);

/// The lineage of a value. A bag has that of its tuples, and a map is not looked into.
#[derive(Clone, Debug, Default)]
pub(super) struct ValueLineage {
    /// What the whole value depends on. For a bag, that includes which tuples it has.
    pub own: Dependencies,
    pub fields: Arc<[ValueLineage]>,
    /// What any field after `fields` may depend on.
    pub rest: Dependencies,
    /// The loaded rows whose fields follow `fields`, in order.
    pub loaded_rest: Dependencies,
    /// The number of fields that every tuple is known to have.
    pub least_width: usize,
}

impl Dependencies {
    pub fn of(field: LoadedField) -> Self {
        Self([((field, FieldRole::Identity), BTreeSet::new())].into())
    }

    pub fn add(&mut self, other: &Self) {
        for (key, through) in &other.0 {
            self.0.entry(*key).or_default().extend(through.iter().cloned());
        }
    }

    pub fn map(&self, change: impl Fn(LoadedField, FieldRole) -> (LoadedField, FieldRole)) -> Self {
        let mut changed = Self::default();
        for (&(field, role), through) in &self.0 {
            changed.0.entry(change(field, role)).or_default().extend(through.iter().cloned());
        }
        changed
    }

    /// Returns the dependencies of something that uses this value in `role`.
    pub fn used_as(&self, role: FieldRole) -> Self {
        self.map(|field, earlier| (field, earlier.then(role)))
    }

    pub fn through(mut self, code: &str) -> Self {
        let code: Arc<str> = code.into();
        self.0.values_mut().for_each(|through| through.extend([code.clone()]));
        self
    }

    pub fn direct(&self) -> Self {
        let direct = self.0.iter().filter(|((_, role), _)| role.is_direct());
        Self(direct.map(|(key, through)| (*key, through.clone())).collect())
    }

    fn skip(&self, count: usize, is_rest: bool) -> Self {
        self.map(|field, role| {
            (LoadedField { position: field.position.saturating_add(count), is_rest, ..field }, role)
        })
    }
}

impl FromIterator<Dependencies> for Dependencies {
    fn from_iter<I: IntoIterator<Item = Self>>(all: I) -> Self {
        let mut union = Self::default();
        all.into_iter().for_each(|it| union.add(&it));
        union
    }
}

impl From<Dependencies> for ValueLineage {
    fn from(own: Dependencies) -> Self {
        Self { own, ..Self::default() }
    }
}

impl ValueLineage {
    pub fn tuple(fields: impl IntoIterator<Item = Self>) -> Self {
        let fields: Arc<[Self]> = fields.into_iter().collect();
        Self { least_width: fields.len(), fields, ..Self::default() }
    }

    /// Returns the row whose physical columns these are. An open row is one column.
    pub fn of_columns(schema: &Schema, mut columns: Vec<Self>) -> Self {
        match schema.element() {
            Some(_) if columns.len() == 1 => columns.remove(0),
            _ => Self::tuple(columns),
        }
    }

    pub fn column(&self, schema: &Schema, index: usize) -> Self {
        if schema.element().is_some() { self.clone() } else { self.field(index) }
    }

    pub fn columns(&self, schema: &Schema) -> Vec<Self> {
        (0..schema.width()).map(|index| self.column(schema, index)).collect()
    }

    pub fn field(&self, index: usize) -> Self {
        // A part of a value whose shape is not known is no copy of that value.
        self.held_field(index).with(&self.own.used_as(FieldRole::Transformation))
    }

    /// Returns a field's lineage without that of the whole value.
    fn held_field(&self, index: usize) -> Self {
        self.fields.get(index).cloned().unwrap_or_else(|| {
            Self::from(self.loaded_rest.skip(index - self.fields.len(), false)).with(&self.rest)
        })
    }

    /// Returns the tuple of the fields from `start` on.
    pub fn skip(&self, start: usize) -> Self {
        Self {
            fields: self.fields.iter().skip(start).cloned().collect(),
            loaded_rest: self.loaded_rest.skip(start.saturating_sub(self.fields.len()), true),
            least_width: self.least_width.saturating_sub(start),
            ..self.clone()
        }
    }

    pub fn with(mut self, more: &Dependencies) -> Self {
        self.own.add(more);
        self
    }

    /// Returns everything that any part of the value depends on.
    pub fn all(&self) -> Dependencies {
        let parts = [&self.own, &self.rest, &self.loaded_rest].map(Clone::clone);
        self.fields.iter().map(Self::all).chain(parts).collect()
    }

    /// Returns a value of the same shape, each part of which is used in `role`.
    pub fn used_as(&self, role: FieldRole) -> Self {
        Self {
            own: self.own.used_as(role),
            fields: self.fields.iter().map(|field| field.used_as(role)).collect(),
            rest: self.rest.used_as(role),
            loaded_rest: self.loaded_rest.used_as(role),
            least_width: self.least_width,
        }
    }

    /// Returns the lineage of a value that may be any of these.
    pub fn merge(all: &[Self]) -> Self {
        if let [only] = all {
            return only.clone();
        }
        let width = all.iter().map(|it| it.fields.len()).max().unwrap_or(0);
        let field = |at| Self::merge(&Vec::from_iter(all.iter().map(|it| it.held_field(at))));
        Self {
            own: all.iter().map(|it| it.own.clone()).collect(),
            fields: (0..width).map(field).collect(),
            rest: all.iter().map(|it| it.rest.clone()).collect(),
            loaded_rest: all.iter().map(|it| it.skip(width).loaded_rest).collect(),
            least_width: all.iter().map(|it| it.least_width).min().unwrap_or(0),
        }
    }

    /// Returns the number of fields that every tuple has, if they all have the same number.
    fn exact_width(&self, schema: &Schema) -> Option<usize> {
        let (declared, held) = (schema.fields().len(), self.fields.len());
        let is_even =
            self.rest.0.is_empty() && self.loaded_rest.0.is_empty() && held == self.least_width;
        // A user's code is taken to give the fields that are declared for it.
        let is_from_users = self.own.direct().0.values().all(|through| !through.is_empty());
        let is_as_declared = declared == held && self.own.direct().0.is_empty()
            || held == 0 && !self.own.direct().0.is_empty() && is_from_users;
        match schema.element() {
            None => Some(declared),
            Some(_) if is_even && declared > 0 && is_as_declared => Some(declared),
            Some(_) => {
                (is_even && declared == 0 && held > 0 && self.own.0.is_empty()).then_some(held)
            }
        }
    }

    /// Concatenates tuples. After one whose width varies, a field may be at any later position,
    /// whatever the schema declares.
    pub fn splice(tuples: &[(Self, Schema)]) -> Self {
        let mut fields = Vec::new();
        for (at, (tuple, schema)) in tuples.iter().enumerate() {
            if let Some(width) = tuple.exact_width(schema) {
                fields.extend((0..width).map(|index| tuple.field(index)));
                continue;
            }
            let later = &tuples[at + 1..];
            let later: Dependencies = later.iter().map(|(tuple, _)| tuple.all()).collect();
            let least_width = fields.len() + tuple.least_width;
            fields.extend((0..tuple.fields.len()).map(|index| match index < tuple.least_width {
                true => tuple.field(index),
                false => tuple.field(index).with(&later),
            }));
            let own = tuple.own.used_as(FieldRole::Transformation);
            let rest = [own, tuple.rest.clone(), later].into_iter().collect();
            let loaded_rest = tuple.loaded_rest.clone();
            return Self { rest, loaded_rest, least_width, ..Self::tuple(fields) };
        }
        Self::tuple(fields)
    }
}
