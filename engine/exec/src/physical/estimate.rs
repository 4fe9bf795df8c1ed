//! Estimates the rows of each node beneath a large JOIN or COGROUP, from a sample of each LOAD.
//!
//! An estimate only chooses which input is computed first, and so never changes a result.

use std::sync::Arc;

use pigbook_data::{Schema, Type};
use pigbook_plan::{BoundLoad, EquiJoinKind, Expr, Relation, RelationOp, RowOp, inputs_first};
use pigbook_storage::InputFile;

use super::PhysicalPlanner;
use crate::eval::{LazyBatch, evaluate, true_rows};

/// How many times `pigbook.split.bytes` the input must be, to be worth sampling and filtering.
const MIN_SPLITS: u64 = 4;
const SAMPLE_ROWS: usize = 2048;
const SAMPLE_BYTES: u64 = 256 << 10;
/// The share of rows that is assumed to pass a filter that no sample reaches, or to start a group.
const DEFAULT_SELECTIVITY: f64 = 0.3;
/// The share that is assumed to pass a filter that no row of a sample passes. The file may be sorted.
const UNSEEN_SELECTIVITY: f64 = 0.02;
const DEFAULT_ROW_BYTES: f64 = 100.0;

#[derive(Clone)]
pub(super) struct RowEstimate {
    pub rows: f64,
    /// The rows that there would be with no filter, which is also the most keys that there can be.
    pub unfiltered: f64,
    /// The rows that pass through hash tables on the way to this node.
    pub hashed: f64,
    /// The mean size of a field that is not pruned.
    field_bytes: f64,
    /// The node's first rows, if it only filters and projects a LOAD.
    sample: Option<Arc<LazyBatch>>,
}

impl RowEstimate {
    pub fn bytes(&self, schema: &Schema) -> f64 {
        let fields = schema.columns().iter().filter(|ty| **ty != Type::Null).count();
        self.rows * self.field_bytes * fields.max(1) as f64
    }

    fn share(&self) -> f64 {
        self.rows / self.unfiltered.max(1.0)
    }

    /// Multiplies the rows, but not the amount of data.
    fn regrouped(self, factor: f64) -> Self {
        Self {
            rows: self.rows * factor,
            unfiltered: self.unfiltered * factor,
            sample: None,
            ..self
        }
    }
}

impl PhysicalPlanner<'_> {
    /// Returns an estimate for each input of `relation`, or `None` if they are small or one has none.
    pub(super) fn estimate_inputs(&mut self, relation: &Relation) -> Option<Vec<RowEstimate>> {
        if self.file_bytes(relation) < MIN_SPLITS * self.options.split_bytes as u64 {
            return None;
        }
        let estimate = |input: &Relation| {
            let estimate = self.estimate(input)?;
            let kept = self.join_filters.kept_share(input);
            Some(RowEstimate {
                rows: estimate.rows * kept,
                hashed: estimate.hashed * kept,
                ..estimate
            })
        };
        relation.inputs.iter().map(estimate).collect()
    }

    /// Returns the size of the largest input beneath `relation`.
    fn file_bytes(&mut self, relation: &Relation) -> u64 {
        if !self.input_bytes.contains_key(relation) {
            for node in inputs_first(std::slice::from_ref(relation)) {
                let bytes = match &node.op {
                    RelationOp::Load(load) if !node.op.is_external_load() => self
                        .list(&node, load)
                        .map_or(0, |files| files.iter().map(|it| it.bytes).sum()),
                    RelationOp::Values(rows) => rows.bytes() as u64,
                    _ => node.inputs.iter().map(|it| self.input_bytes[it]).max().unwrap_or(0),
                };
                self.input_bytes.insert(node, bytes);
            }
        }
        self.input_bytes[relation]
    }

    fn estimate(&mut self, relation: &Relation) -> Option<RowEstimate> {
        if !self.estimates.contains_key(relation) {
            let estimate = self.estimate_anew(relation);
            self.estimates.insert(relation.clone(), estimate);
        }
        self.estimates[relation].clone()
    }

    fn estimate_anew(&mut self, relation: &Relation) -> Option<RowEstimate> {
        let inputs =
            relation.inputs.iter().map(|it| self.estimate(it)).collect::<Option<Vec<_>>>()?;
        let sum = |of: fn(&RowEstimate) -> f64| inputs.iter().map(of).sum::<f64>();
        let is_row_wise = matches!(relation.op, RelationOp::Row(_) | RelationOp::Union);
        let all = RowEstimate {
            rows: sum(|it| it.rows),
            unfiltered: sum(|it| it.unfiltered),
            hashed: sum(|it| it.hashed) + if is_row_wise { 0.0 } else { sum(|it| it.rows) },
            field_bytes: inputs.iter().map(|it| it.field_bytes).fold(0.0, f64::max),
            sample: None,
        };
        Some(match self.operation(relation) {
            RelationOp::Load(_) if relation.op.is_external_load() => return None,
            RelationOp::Load(load) => self.estimate_load(relation, &load)?,
            RelationOp::Values(values) => {
                let (rows, fields) = (values.len() as f64, values.len() * relation.schema.width());
                let bytes = values.bytes() as f64 + values.spilled_bytes() as f64;
                let sample = values.batches().first().map(|batch| {
                    LazyBatch::new(
                        pigbook_data::Column::from_batch(&relation.schema, batch),
                        batch.num_rows(),
                    )
                });
                RowEstimate {
                    rows,
                    unfiltered: rows,
                    hashed: 0.0,
                    field_bytes: bytes / fields.max(1) as f64,
                    sample,
                }
            }
            RelationOp::Row(RowOp::Filter(condition)) => self.filtered(&inputs[0], &condition),
            RelationOp::Row(RowOp::Project(exprs)) => RowEstimate {
                sample: inputs[0].sample.clone().and_then(|it| self.projected(it, exprs)),
                ..all
            },
            RelationOp::Row(RowOp::Unnest(_)) => all.regrouped(1.0 / DEFAULT_SELECTIVITY),
            RelationOp::Group { .. } | RelationOp::Aggregate { .. } | RelationOp::Distinct => {
                all.regrouped(DEFAULT_SELECTIVITY)
            }
            // The smaller input is taken to have each key once, and each key of the larger one.
            RelationOp::Join { kind, .. } => {
                let (left, right) = (&inputs[0], &inputs[1]);
                let unfiltered = left.unfiltered.max(right.unfiltered);
                let least = match kind {
                    EquiJoinKind::Inner => 0.0,
                    EquiJoinKind::Left => left.rows,
                    EquiJoinKind::Right => right.rows,
                    EquiJoinKind::Full => left.rows.max(right.rows),
                };
                RowEstimate {
                    rows: least.max(unfiltered * left.share() * right.share()),
                    unfiltered,
                    ..all
                }
            }
            RelationOp::Cross => {
                let (left, right) = (&inputs[0], &inputs[1]);
                RowEstimate {
                    rows: left.rows * right.rows,
                    unfiltered: left.unfiltered * right.unfiltered,
                    ..all
                }
            }
            RelationOp::Limit(count) => {
                let limit = crate::eval::limit(&count, &self.env.without_warnings());
                RowEstimate { rows: all.rows.min(limit.ok()? as f64), ..all }
            }
            _ => all,
        })
    }

    fn estimate_load(&mut self, relation: &Relation, load: &BoundLoad) -> Option<RowEstimate> {
        let files = self.list(relation, load).ok()?;
        let bytes = files.iter().map(|file| file.bytes).sum::<u64>() as f64;
        // A remote file is slow to open, and one that cannot be split may have to be read whole.
        let is_cheap = |file: &&InputFile| {
            file.local_path().is_some() && file.bytes > 0 && load.loader.is_splittable(file)
        };
        let chunk = files.iter().max_by_key(|file| file.bytes).filter(is_cheap).and_then(|file| {
            let (loader, range) =
                (load.loader.clone().for_files(&files), 0..file.bytes.min(SAMPLE_BYTES));
            let chunks = loader.read(
                file,
                range,
                &relation.schema,
                SAMPLE_ROWS,
                &self.env.without_warnings(),
            );
            chunks.ok()?.next()?.ok().filter(|chunk| chunk.bytes() > 0)
        });
        let row_bytes = chunk
            .as_ref()
            .map_or(DEFAULT_ROW_BYTES, |it| it.bytes() as f64 / it.rows().max(1) as f64);
        let (rows, width) = (bytes / row_bytes, relation.schema.width());
        let sample = chunk.map(|chunk| {
            LazyBatch::parsing(chunk.rows(), width, move |at, rows| Ok(chunk.column(at, rows)?))
        });
        Some(RowEstimate {
            rows,
            unfiltered: rows,
            hashed: 0.0,
            field_bytes: (row_bytes / width as f64).max(8.0),
            sample,
        })
    }

    fn filtered(&self, input: &RowEstimate, condition: &Expr) -> RowEstimate {
        let sample =
            input.sample.as_ref().filter(|it| it.rows() > 0 && condition.is_deterministic());
        let passed = sample.and_then(|all| {
            let flags = evaluate(condition, all, &self.env.without_warnings()).ok()?;
            Some((all.filter(true_rows(&flags)), all.rows()))
        });
        let share = match &passed {
            Some((passed, _)) if passed.rows() == 0 => UNSEEN_SELECTIVITY,
            Some((passed, all)) => passed.rows() as f64 / *all as f64,
            None => DEFAULT_SELECTIVITY,
        };
        RowEstimate { rows: input.rows * share, sample: passed.map(|it| it.0), ..*input }
    }

    fn projected(&self, sample: Arc<LazyBatch>, exprs: Vec<Expr>) -> Option<Arc<LazyBatch>> {
        let env = self.env.without_warnings();
        exprs.iter().all(Expr::is_deterministic).then(|| {
            LazyBatch::parsing(sample.rows(), exprs.len(), move |at, rows| {
                evaluate(
                    &exprs[at],
                    &rows.map_or(sample.clone(), |it| sample.filter(it.to_vec())),
                    &env,
                )
            })
        })
    }
}
