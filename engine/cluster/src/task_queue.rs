//! The scheduler's choice of which of a job's tasks an executor runs next.
//!
//! Ballista gives an executor any partition of its plan, so those partitions are only numbered
//! slots. The task for a slot is chosen when the executor asks, and prefers inputs that it holds.

use std::collections::{HashMap, VecDeque};

use crate::job::{JobSpec, StageSpec};

#[derive(Default)]
pub(crate) struct TaskQueue {
    stages: Vec<StageSpec>,
    /// The tasks that have no slot yet, each as an index into `stages` and a partition.
    pending: VecDeque<(usize, usize)>,
    /// The task of each slot, which stays the same if Ballista runs the slot again.
    assigned: HashMap<usize, (usize, usize)>,
}

impl TaskQueue {
    pub fn new(job: JobSpec) -> Self {
        let mut queue = Self::default();
        for (at, (stage, partitions)) in job.into_iter().enumerate() {
            queue.pending.extend(partitions.into_iter().map(|partition| (at, partition)));
            queue.stages.push(stage);
        }
        queue
    }

    pub fn slots(&self) -> usize {
        self.pending.len() + self.assigned.len()
    }

    /// Returns the stage and the partition that the executor at this address is to run in `slot`.
    pub fn assign(&mut self, slot: usize, executor: &str) -> Option<(StageSpec, usize)> {
        if !self.assigned.contains_key(&slot) {
            let is_local = |&(stage, partition): &(usize, usize)| {
                let first = self.stages[stage].inputs.first().filter(|it| !it.is_shuffled);
                first
                    .and_then(|it| it.tasks.get(partition))
                    .is_some_and(|it| it.executor == executor)
            };
            let next = self.pending.iter().position(is_local).unwrap_or(0);
            self.assigned.insert(slot, self.pending.remove(next)?);
        }
        let (stage, partition) = self.assigned[&slot];
        Some((self.stages[stage].clone(), partition))
    }
}

#[test]
fn an_executor_gets_its_own_partitions_first_and_a_repeated_slot_keeps_its_task() {
    use crate::results::{StageResults, TaskOutput};
    let schema = pigbook_data::Schema::of_types([]);
    let tasks = ["a", "b", "a"].map(|it| TaskOutput { executor: it.into(), ..Default::default() });
    let input = StageResults { schema: schema.clone(), is_shuffled: false, tasks: tasks.into() };
    let (plan, shuffle_partitions) = Default::default();
    let stage = StageSpec { id: 7, plan, schema, shuffle_partitions, inputs: vec![input] };
    let mut queue = TaskQueue::new(vec![(stage, vec![0, 1, 2])]);
    let requests = [(0, "b"), (1, "b"), (0, "a"), (2, "a"), (3, "a")];
    let given = requests.map(|(slot, executor)| queue.assign(slot, executor).map(|it| it.1));
    assert_eq!(given, [Some(1), Some(0), Some(1), Some(2), None]);
}
