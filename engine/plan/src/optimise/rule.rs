//! The names by which a user can turn the optimiser's rules off.

/// A rule of the optimiser that `-t` can turn off. Where Apache Pig has a rule that does the same
/// job, the variant has its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptimiserRule {
    /// Merges a long chain of UNIONs into one.
    MergeUnions,
    /// Gives each reader of a LOAD its own scan.
    UnshareScans,
    /// Splits a filter at each AND, so that its parts can be pushed separately.
    SplitFilter,
    /// Moves filters towards the loads.
    PushUpFilter,
    /// Turns a GROUP and the aggregates after it into a hash aggregation.
    FuseAggregates,
    /// Lets that rule look past a FOREACH that passes a bag on.
    MergeForEach,
    /// Turns a GROUP, the FLATTEN of one bag and the aggregates of any into joins.
    FlattenByJoins,
    /// Filters each side of a join by what a condition on both sides implies for it.
    ImplyFilters,
    /// Filters one input of a large JOIN or COGROUP by the keys of another, as it is scanned.
    JoinFilters,
    /// Drops the fields that nothing reads.
    ColumnMapKeyPrune,
}

impl OptimiserRule {
    pub const ALL: [Self; 10] = [
        Self::MergeUnions,
        Self::UnshareScans,
        Self::SplitFilter,
        Self::PushUpFilter,
        Self::FuseAggregates,
        Self::MergeForEach,
        Self::FlattenByJoins,
        Self::ImplyFilters,
        Self::JoinFilters,
        Self::ColumnMapKeyPrune,
    ];

    /// Returns the rules in a comma-separated list of names, in which `All` names every rule. Other
    /// names are ignored, since an old script may name a rule that only Apache Pig has.
    pub fn parse_list(names: &str) -> Vec<Self> {
        let has = |name: &str| names.split(',').any(|it| it.trim().eq_ignore_ascii_case(name));
        Self::ALL.into_iter().filter(|rule| has("All") || has(&format!("{rule:?}"))).collect()
    }
}

#[test]
fn a_list_ignores_case_spaces_and_unknown_names() {
    use OptimiserRule::*;
    let rules = OptimiserRule::parse_list("columnmapkeyprune, LimitOptimizer,PushUpFilter");
    assert_eq!(rules, [PushUpFilter, ColumnMapKeyPrune]);
    assert_eq!(OptimiserRule::parse_list("all"), OptimiserRule::ALL);
    assert_eq!(OptimiserRule::parse_list(""), []);
}
