//! The driver's record of a query's stages and their outputs. It decides which tasks run next, and
//! which run again when an executor has been lost with its outputs.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use pigbook_data::Schema;
use pigbook_exec::ExecError;
use pigbook_exec::remote::{Determinism, InputDistribution, QueryStage};

use crate::job::{JobSpec, StageSpec};
use crate::results::{StageResults, TaskOutput};

type Result<T> = std::result::Result<T, ExecError>;

#[derive(Default)]
pub(crate) struct StageGraph {
    stages: BTreeMap<usize, StageState>,
    /// The addresses of the executors whose outputs could not be read.
    unreachable: HashSet<String>,
}

struct StageState {
    stage: Arc<QueryStage>,
    shuffle_partitions: Option<usize>,
    /// See [`StageSpec::schema`].
    schema: Schema,
    /// The ids of the stages that read this one.
    readers: Vec<usize>,
    /// The output of each task, if it has finished and is not known to be lost.
    outputs: Vec<Option<TaskOutput>>,
    was_submitted: bool,
    /// Whether the output has left the cluster, so that it can no longer be replaced.
    was_returned: bool,
    /// A task's error. It is kept, so that the stage does not run again for its next reader.
    failure: Option<ExecError>,
}

impl StageGraph {
    /// Adds a stage and those of its inputs that are new.
    pub fn add(&mut self, root: &Arc<QueryStage>) {
        let mut pending = vec![(root, None, None)];
        while let Some((stage, reader, shuffle_partitions)) = pending.pop() {
            let state = self.stages.entry(stage.id).or_insert_with(|| {
                pending.extend(stage.inputs.iter().map(|(distribution, input)| {
                    let is_shuffled = *distribution == InputDistribution::Shuffled;
                    (input, Some(stage.id), is_shuffled.then_some(stage.partitions))
                }));
                let mut columns = stage.schema.columns();
                columns.pop_if(|_| shuffle_partitions.is_some());
                StageState {
                    schema: Schema::of_types(columns),
                    stage: stage.clone(),
                    shuffle_partitions,
                    readers: Vec::new(),
                    outputs: vec![None; stage.partitions],
                    was_submitted: false,
                    was_returned: false,
                    failure: None,
                }
            });
            state.readers.extend(reader);
        }
    }

    /// Returns the tasks that `root` needs and that can run now. There are none once it is complete.
    pub fn next_job(&mut self, root: usize) -> Result<JobSpec> {
        let mut runnable = self.runnable(root)?;
        while self.discard_readers(&runnable)? {
            runnable = self.runnable(root)?;
        }
        let mut job = Vec::new();
        for id in runnable {
            let StageState { stage, shuffle_partitions, schema, outputs, was_submitted, .. } =
                &self.stages[&id];
            if *was_submitted && stage.determinism == Determinism::HasSideEffects {
                return Err(executor_has_gone());
            }
            let spec = StageSpec {
                id,
                plan: stage.plan.clone(),
                schema: schema.clone(),
                shuffle_partitions: *shuffle_partitions,
                inputs: stage.inputs.iter().map(|(_, input)| self.results(input.id)).collect(),
            };
            job.push((spec, (0..outputs.len()).filter(|&at| outputs[at].is_none()).collect()));
            self.stages.entry(id).and_modify(|state| state.was_submitted = true);
        }
        Ok(job)
    }

    /// Returns the output of a complete stage, for the driver to read.
    pub fn take_results(&mut self, id: usize) -> StageResults {
        self.stages.entry(id).and_modify(|state| state.was_returned = true);
        self.results(id)
    }

    /// Returns whether a task that is reporting has already finished once. Ballista runs the tasks
    /// of a lost executor again for as long as their job is running.
    pub fn is_repeated(&self, id: usize, partition: usize) -> Result<bool> {
        let Some(state) = self.stages.get(&id) else { return Ok(false) };
        match state.outputs.get(partition) {
            Some(Some(_)) if state.stage.determinism == Determinism::HasSideEffects => {
                Err(executor_has_gone())
            }
            output => Ok(matches!(output, Some(Some(_)))),
        }
    }

    pub fn finish(&mut self, id: usize, partition: usize, output: TaskOutput) {
        let state = self.stages.get_mut(&id);
        if let Some(known) = state.and_then(|state| state.outputs.get_mut(partition)) {
            *known = Some(output);
        }
    }

    pub fn fail(&mut self, id: usize, failure: ExecError) {
        self.stages.entry(id).and_modify(|state| state.failure = Some(failure));
    }

    /// Forgets the outputs on an executor. Returns false if they have been lost there before, since
    /// that executor then takes tasks but cannot be reached.
    pub fn discard_executor(&mut self, address: &str) -> bool {
        for output in self.stages.values_mut().flat_map(|state| &mut state.outputs) {
            output.take_if(|it| it.executor == address);
        }
        self.unreachable.insert(address.to_owned())
    }

    fn results(&self, id: usize) -> StageResults {
        let StageState { shuffle_partitions, schema, outputs, .. } = &self.stages[&id];
        let (schema, is_shuffled) = (schema.clone(), shuffle_partitions.is_some());
        StageResults { schema, is_shuffled, tasks: outputs.iter().flatten().cloned().collect() }
    }

    /// Returns the incomplete stages that `root` needs and whose inputs are complete.
    fn runnable(&self, root: usize) -> Result<Vec<usize>> {
        let is_missing = |id: &usize| self.stages[id].outputs.iter().any(Option::is_none);
        let mut pending = Vec::from_iter(Some(root).filter(is_missing));
        let (mut seen, mut runnable) = (HashSet::new(), Vec::new());
        while let Some(id) = pending.pop() {
            let StageState { stage, failure, .. } = &self.stages[&id];
            failure.clone().map_or(Ok(()), Err)?;
            let missing = || stage.inputs.iter().map(|(_, input)| input.id).filter(is_missing);
            runnable.extend(missing().next().is_none().then_some(id));
            pending.extend(missing().filter(|&input| seen.insert(input)));
        }
        runnable.sort_unstable();
        Ok(runnable)
    }

    /// Forgets all that was computed from those of the stages that may now give other rows. If a row
    /// moved to another partition, the old and the new outputs together would lose or double it.
    /// Returns whether there was any.
    fn discard_readers(&mut self, stages: &[usize]) -> Result<bool> {
        let states = stages.iter().map(|id| &self.stages[id]);
        let changing = states.filter(|it| it.stage.determinism != Determinism::Deterministic);
        let mut pending = Vec::from_iter(changing.flat_map(|it| it.readers.clone()));
        let (mut seen, mut has_discarded) = (HashSet::new(), false);
        while let Some(id) = pending.pop() {
            let state = self.stages.get_mut(&id).filter(|it| it.was_submitted && seen.insert(id));
            let Some(state) = state else { continue };
            if state.was_returned {
                return Err(executor_has_gone());
            }
            has_discarded |= state.outputs.iter().any(Option::is_some);
            state.outputs.fill(None);
            pending.extend(&state.readers);
        }
        Ok(has_discarded)
    }
}

fn executor_has_gone() -> ExecError {
    ExecError::lost_result("an executor has gone")
}

#[cfg(test)]
mod tests;
