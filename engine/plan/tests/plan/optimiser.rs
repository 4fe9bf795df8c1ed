//! Snapshots of logical plans before and after each rule of the optimiser.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use pigbook_data::Type;
use pigbook_plan::{OptimiserRule, Relation, consumer_counts, optimise};

use crate::fixture::PlanFixture;

const LOADS: &str = "sales = LOAD 'sales'; towns = LOAD 'towns';";

/// Formats plans as indented trees. A node with several readers is numbered, and printed once.
fn tree(roots: &[Relation]) -> String {
    let (readers, mut numbers, mut text) = (consumer_counts(roots), HashMap::new(), String::new());
    let mut pending: Vec<_> = roots.iter().rev().map(|root| (root.clone(), 1)).collect();
    while let Some((node, depth)) = pending.pop() {
        text += &"  ".repeat(depth);
        if let Some(number) = numbers.get(&node) {
            writeln!(text, "#{number}").unwrap();
            continue;
        }
        if readers[&node] > 1 {
            numbers.insert(node.clone(), numbers.len() + 1);
            write!(text, "#{} = ", numbers.len()).unwrap();
        }
        writeln!(text, "{} [{}]", node.describe(), node.label.kind).unwrap();
        pending.extend(node.dependencies().into_iter().rev().map(|input| (input, depth + 1)));
    }
    text
}

/// Binds `script`, and returns the relations of its aliases `out` and `out2`, and the statement of
/// its alias `skewed`, where it has those.
fn bind(script: &str) -> (Vec<Relation>, HashSet<pigbook_plan::StatementRef>) {
    let mut fixture = PlanFixture::new();
    fixture.define(&format!("{LOADS} {script}")).unwrap();
    let roots = ["out", "out2"].into_iter().filter_map(|alias| fixture.catalog.get(alias));
    (roots.collect(), fixture.catalog.get("skewed").iter().map(|it| it.label.clone()).collect())
}

fn before_and_after(script: &str) -> String {
    let (roots, skewed) = bind(script);
    let optimised = optimise(&roots, &skewed, &[], &|_| false);
    let lines: Vec<&str> = script.trim().lines().map(str::trim).collect();
    format!("{}\n\nbound:\n{}\noptimised:\n{}", lines.join("\n"), tree(&roots), tree(&optimised))
}

macro_rules! snapshots {
    ($($name:ident: $script:expr,)*) => {$(
        #[test]
        fn $name() {
            insta::with_settings!({ omit_expression => true }, {
                insta::assert_snapshot!(before_and_after($script));
            });
        }
    )*};
}

const JOIN_THEN_FILTER: &str = "
    joined = JOIN sales BY shop, towns BY shop;
    out = FILTER joined BY amount > 1 AND size > 100 AND amount < size;";
const AGGREGATES: &str = "
    out = FOREACH (GROUP sales BY shop) GENERATE group, COUNT_STAR(sales), AVG(sales.price);";
const BAG_PASSED_ON: &str = "
    counted = FOREACH (GROUP sales BY shop) GENERATE sales, COUNT(sales) AS n;
    out = FOREACH (FILTER counted BY n > 1) GENERATE n, SUM(sales.amount);";

const ANTI_JOIN: &str = "
    unplaced = FILTER (COGROUP sales BY shop, towns BY shop) BY IsEmpty(towns);
    out = DISTINCT (FOREACH unplaced GENERATE FLATTEN(sales.item));";

const EITHER_SIDE: &str = "
    out = FILTER (JOIN sales BY shop, towns BY shop)
        BY (amount > 0 AND item == 'pen' AND town == 'Oslo')
        OR (amount > 0 AND item == 'ink' AND town == 'Rome');";

const TWO_READERS: &str = "
    out = FOREACH sales GENERATE item;
    out2 = FOREACH sales GENERATE price;";

fn chain_of_unions() -> String {
    format!(
        "out = FOREACH towns GENERATE town;\n{}",
        "out = UNION out, (LOAD 'more' AS (town:chararray));\n".repeat(10)
    )
}

snapshots! {
    filters_move_to_each_side_of_a_join: JOIN_THEN_FILTER,
    a_filter_stays_above_the_padded_side_of_an_outer_join: "
        joined = JOIN sales BY shop LEFT OUTER, towns BY shop;
        out = FILTER joined BY town IS NULL AND amount > 1;",
    a_filter_on_the_key_moves_beneath_a_group_and_a_sort: "
        sorted = ORDER (GROUP sales BY shop) BY group;
        out = FILTER sorted BY group == 'north';",
    a_filter_stays_above_random: "
        drawn = FOREACH sales GENERATE amount, RANDOM();
        out = FILTER drawn BY amount > 1;",
    aggregates_fuse_with_their_group: AGGREGATES,
    nested_filter_and_distinct_fuse_with_their_group: "
        out = FOREACH (GROUP sales BY shop) {
            large = FILTER sales BY amount > 9;
            items = DISTINCT sales.item;
            GENERATE group, MAX(large.price), COUNT(items);
        };",
    fields_are_pruned_inside_bags: "
        out = FOREACH (GROUP sales BY shop) GENERATE group, sales.item;",
    a_load_with_no_schema_is_scanned_into_columns: "
        rows = LOAD 'plain';
        out = FOREACH (FILTER rows BY $2 == 'x') GENERATE $0;",

    a_bag_that_is_passed_on_and_only_aggregated_is_not_built: BAG_PASSED_ON,
    a_cogroup_with_a_test_of_a_bag_becomes_a_join: ANTI_JOIN,
    an_aggregate_beside_a_flatten_becomes_a_join: "
        each = FOREACH (GROUP sales BY shop) GENERATE FLATTEN(sales.amount), MAX(sales.amount);
        out = DISTINCT (FILTER each BY $0 == $1);",
    a_flatten_whose_order_shows_keeps_its_group: "
        out = FOREACH (GROUP sales BY shop) GENERATE FLATTEN(sales.amount), MAX(sales.amount);",
    an_or_over_a_join_filters_each_side: EITHER_SIDE,
    each_reader_gets_its_own_scan: TWO_READERS,
    a_shared_sort_is_computed_once_and_no_filter_passes_it: "
        sorted = ORDER sales BY price;
        out = FILTER sorted BY amount > 1;
        out2 = FOREACH sorted GENERATE item;",
    a_long_chain_of_unions_becomes_one: &chain_of_unions(),
    the_top_rows_of_a_skewed_group_are_found_in_pieces: "
        skewed = GROUP sales BY shop;
        out = FOREACH skewed {
            sorted = ORDER sales BY price DESC;
            top = LIMIT sorted 3;
            GENERATE group, top.item;
        };",
    flatten_of_a_skewed_group_becomes_a_join: "
        skewed = GROUP sales BY shop;
        out = FOREACH skewed GENERATE FLATTEN(sales.item), COUNT_STAR(sales);",
}

#[test]
fn each_rule_can_be_disabled_and_with_all_disabled_the_plan_is_unchanged() {
    use OptimiserRule::*;
    let unions = chain_of_unions();
    for rule in OptimiserRule::ALL {
        let (roots, skewed) = bind(match rule {
            SplitFilter | PushUpFilter => JOIN_THEN_FILTER,
            FuseAggregates => AGGREGATES,
            ColumnMapKeyPrune | UnshareScans => TWO_READERS,
            MergeUnions => &unions,
            MergeForEach => BAG_PASSED_ON,
            FlattenByJoins => ANTI_JOIN,
            ImplyFilters => EITHER_SIDE,
            // It changes only the physical plan.
            JoinFilters => continue,
        });
        let without =
            |disabled: &[OptimiserRule]| tree(&optimise(&roots, &skewed, disabled, &|_| false));
        assert_ne!(without(&[rule]), without(&[]), "{rule:?}");
        assert_eq!(without(&OptimiserRule::ALL), tree(&roots), "{rule:?}");
    }
}

#[test]
fn a_map_that_is_only_looked_up_is_loaded_as_text() {
    let loaded_type = |items: &str| {
        let script = format!("out = FOREACH (LOAD 'plain' AS (tags:map[])) GENERATE {items};");
        let (roots, skewed) = bind(&script);
        optimise(&roots, &skewed, &[], &|_| false)[0].inputs[0].schema.column(0)
    };
    assert_eq!(loaded_type("tags#'colour'"), Type::Raw);
    assert!(matches!(loaded_type("tags#'colour', SIZE(tags)"), Type::Map(_)));
}
