//! Steps that follow one another, run on each batch with no operator between them.

use std::sync::Arc;

use arrow::array::{Int64Array, RecordBatch};
use pigbook_data::{Column, Env, Schema, Type, layout};
use pigbook_plan::Step;
use serde::{Deserialize, Serialize};

use crate::eval::{Frame, Unnest, evaluate, evaluate_all, true_rows};
use crate::failure::Result;
use crate::meter::Meter;

/// A row's number holds its partition above these bits and its position within it below.
pub(crate) const POSITION_BITS: u32 = 44;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Pipeline {
    pub stages: Vec<Stage>,
    /// The physical columns after the last stage.
    pub output: Schema,
    /// Whether to add a column that gives the order of the rows, for use after an exchange.
    pub numbered: bool,
    pub batch_rows: usize,
    #[serde(skip)]
    pub env: Env,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Stage {
    pub step: Step,
    pub input: Schema,
    pub meter: Arc<Meter>,
    /// Whether its rows are those of a node of the plan, and not just a step on the way to them.
    pub counted: bool,
}

impl Pipeline {
    pub fn is_empty(&self) -> bool {
        self.stages.is_empty() && !self.numbered
    }

    /// The columns of its batches.
    pub fn columns(&self) -> Schema {
        Schema::of_types(
            self.output.columns().into_iter().chain(self.numbered.then_some(Type::Long)),
        )
    }
}

/// One partition's passage through a pipeline.
pub(crate) struct Passage {
    pipeline: Arc<Pipeline>,
    /// The FLATTENs that have more rows to give, each with its stage.
    unfinished: Vec<(usize, Unnest)>,
    next_number: i64,
}

impl Passage {
    pub fn new(pipeline: Arc<Pipeline>, partition: usize) -> Self {
        Self { pipeline, unfinished: Vec::new(), next_number: (partition as i64) << POSITION_BITS }
    }

    /// The first batch that comes of `frame`. [`Self::more`] gives the rest.
    pub fn feed(&mut self, frame: Arc<Frame>) -> Result<RecordBatch> {
        self.run(0, frame)
    }

    pub fn more(&mut self) -> Option<Result<RecordBatch>> {
        let (at, unnest) = self.unfinished.pop()?;
        Some(self.draw(at, unnest).and_then(|frame| self.run(at + 1, frame)))
    }

    fn run(&mut self, first: usize, mut frame: Arc<Frame>) -> Result<RecordBatch> {
        let pipeline = self.pipeline.clone();
        let env = &pipeline.env;
        for (at, stage) in pipeline.stages.iter().enumerate().skip(first) {
            let (meter, rows) = (&stage.meter, frame.rows());
            frame = match &stage.step {
                Step::Project(exprs) => {
                    Frame::new(meter.work(|| evaluate_all(exprs, &frame, env))?, rows)
                }
                Step::Filter(condition) => meter.work(|| {
                    let flags = evaluate(condition, &frame, env)?;
                    meter.lost_to_nulls.add(flags.array().null_count());
                    Ok(frame.keep(true_rows(&flags)))
                })?,
                Step::Unnest(bags) => {
                    let unnest =
                        meter.work(|| Unnest::new(columns(&frame, &stage.input)?, bags, rows))?;
                    meter.lost_to_empty_bags.add(unnest.rows_lost());
                    frame = self.draw(at, unnest)?;
                    continue;
                }
            };
            stage.count(&frame);
        }
        let finished = || columns(&frame, &pipeline.output);
        let mut columns = match pipeline.stages.last() {
            Some(stage) => stage.meter.work(finished)?,
            None => finished()?,
        };
        if pipeline.numbered {
            let first = self.next_number;
            self.next_number += frame.rows() as i64;
            columns.push(Column::from_array(
                Type::Long,
                Int64Array::from_iter_values(first..self.next_number),
            ));
        }
        Ok(layout::batch(columns.into_iter().map(Column::into_array).collect(), frame.rows())?)
    }

    fn draw(&mut self, at: usize, mut unnest: Unnest) -> Result<Arc<Frame>> {
        let stage = &self.pipeline.stages[at];
        let (columns, rows) = stage.meter.work(|| unnest.next(self.pipeline.batch_rows))?;
        if !unnest.is_done() {
            self.unfinished.push((at, unnest));
        }
        let frame = Frame::new(columns, rows);
        stage.count(&frame);
        Ok(frame)
    }
}

impl Stage {
    fn count(&self, frame: &Frame) {
        if self.counted {
            self.meter.rows.add(frame.rows());
        }
    }
}

/// Every column, without troubling the frame for those that were pruned.
fn columns(frame: &Frame, schema: &Schema) -> pigbook_data::Result<Vec<Column>> {
    let column = |at| match schema.column(at) {
        ty if ty == Type::Null || frame.rows() == 0 => Ok(Column::nulls(ty, frame.rows())),
        _ => frame.column(at),
    };
    (0..frame.width()).map(column).collect()
}
