use super::*;

/// Returns a chain of stages with two tasks each, whose ids count from zero.
fn chain(stages: &[Determinism]) -> Arc<QueryStage> {
    let stage = |input: Option<_>, (id, &determinism)| {
        let inputs = input.map(|it| (InputDistribution::Shuffled, it)).into_iter().collect();
        let (plan, schema) = (Default::default(), Schema::of_types([]));
        Some(Arc::new(QueryStage { id, plan, schema, partitions: 2, determinism, inputs }))
    };
    stages.iter().enumerate().fold(None, stage).unwrap()
}

/// Runs at most `count` tasks, each on the executor for its partition, and returns them.
fn run(
    graph: &mut StageGraph,
    root: usize,
    on: [&str; 2],
    count: usize,
) -> Result<Vec<[usize; 2]>> {
    let mut ran = Vec::new();
    while ran.len() < count
        && let [(stage, partitions)] = &graph.next_job(root)?[..]
    {
        for &partition in partitions.iter().take(count - ran.len()) {
            let output = TaskOutput { executor: on[partition].to_owned(), ..Default::default() };
            graph.finish(stage.id, partition, output);
            ran.push([stage.id, partition]);
        }
    }
    Ok(ran)
}

/// Loses the executor of each second task when only the very last task is left, and returns the
/// tasks that then run.
fn after_a_loss(stages: &[Determinism]) -> Result<Vec<[usize; 2]>> {
    let (mut graph, root) = (StageGraph::default(), stages.len() - 1);
    graph.add(&chain(stages));
    run(&mut graph, root, ["a", "b"], 2 * stages.len() - 1)?;
    assert!(graph.discard_executor("b"));
    run(&mut graph, root, ["a", "a"], usize::MAX)
}

#[test]
fn only_lost_tasks_and_the_readers_of_changing_ones_run_again() {
    use Determinism::{Deterministic as Same, Indeterminate as Other};
    assert_eq!(after_a_loss(&[Same, Other]).unwrap(), [[0, 1], [1, 1]]);
    assert_eq!(after_a_loss(&[Other, Other]).unwrap(), [[0, 1], [1, 0], [1, 1]]);
    assert_eq!(after_a_loss(&[Same, Other, Same]).unwrap(), [[0, 1], [1, 1], [2, 0], [2, 1]]);
    let all = [[0, 1], [1, 0], [1, 1], [2, 0], [2, 1]];
    assert_eq!(after_a_loss(&[Other, Same, Same]).unwrap(), all);
}

#[test]
fn a_stage_with_side_effects_is_not_submitted_twice() {
    assert!(after_a_loss(&[Determinism::Deterministic, Determinism::HasSideEffects]).is_err());
}

#[test]
fn a_shared_stage_does_not_change_once_a_result_of_it_has_been_returned() {
    for (shared, can_continue) in
        [(Determinism::Deterministic, true), (Determinism::Indeterminate, false)]
    {
        let (mut graph, first) = (StageGraph::default(), chain(&[shared, shared]));
        graph.add(&first);
        run(&mut graph, 1, ["a", "b"], usize::MAX).unwrap();
        graph.take_results(1);
        let (plan, schema, inputs) =
            (Default::default(), first.schema.clone(), first.inputs.clone());
        graph.add(&Arc::new(QueryStage { id: 2, plan, schema, inputs, ..*first }));
        graph.discard_executor("b");
        assert_eq!(run(&mut graph, 2, ["a", "a"], usize::MAX).is_ok(), can_continue);
    }
}
