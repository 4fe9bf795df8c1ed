//! Snapshots of physical plans, which together show every operator that EXPLAIN can print.

use std::sync::Arc;

use pigbook_session::Mode;
use pigbook_session::arrow::array::{ArrayRef, Int32Array, RecordBatch, RecordBatchIterator};

use crate::bench::TestSession;
use crate::only;

/// Fixes the settings that otherwise depend on the machine. A split is so small that even these
/// files get two partitions.
const SETUP: &str = "
    SET pigbook.threads 2; SET pigbook.memory 64m; SET pigbook.split.bytes 1;
    sales = LOAD 'sales' AS (shop:chararray, item:chararray, amount:int);
    towns = LOAD 'towns' AS (shop:chararray, town:chararray);
    huge = LOAD 'huge' AS (shop:chararray, item:chararray);";

/// Returns `script` followed by the physical plan of its last relation.
fn physical_plan(settings: &str, script: &str) -> String {
    let mut session = TestSession::new(Mode::Grunt);
    session.write("sales", &"north\tpen\t3\nsouth\tink\t4\n".repeat(10));
    session.write("towns", "north\tOslo\nsouth\tRome\n");
    // The planner reads only this file's size, which exceeds the memory. Being sparse, it takes no
    // room on disk.
    session.write("huge", "north\tpen\n");
    let huge = std::fs::File::options().write(true).open(session.path("huge")).unwrap();
    huge.set_len(1 << 30).unwrap();
    let numbers: ArrayRef = Arc::new(Int32Array::from(vec![1, 2, 3]));
    let batch = RecordBatch::try_from_iter([("n", numbers)]).unwrap();
    let reader = RecordBatchIterator::new([Ok(batch.clone())], batch.schema());
    session.session.register_table("numbers", reader, &mut drop).unwrap();
    let plan = only!(session.run(&format!("{settings} {SETUP} {script} EXPLAIN @;")), Plan);
    let lines: Vec<&str> = script.trim().lines().map(str::trim).collect();
    format!("{}\n\n{}", lines.join("\n"), plan.physical.unwrap())
}

macro_rules! snapshots {
    ($plan:expr; $($name:ident: $script:expr,)*) => {$(
        #[test]
        fn $name() {
            insta::with_settings!({ omit_expression => true }, {
                insta::assert_snapshot!($plan($script));
            });
        }
    )*};
}

fn local_plan(script: &str) -> String {
    physical_plan("", script)
}

snapshots! { local_plan;
    row_operations_run_inside_the_scan: "
        out = FOREACH (FILTER sales BY amount > 3) GENERATE FLATTEN(TOKENIZE(item));",
    aggregation: "out = FOREACH (GROUP sales BY shop) GENERATE group, SUM(sales.amount);",
    aggregation_with_rules_turned_off: "
        SET pig.optimizer.rules.disabled 'FuseAggregates,ColumnMapKeyPrune';
        out = FOREACH (GROUP sales BY shop) GENERATE group, SUM(sales.amount);",
    cogroup: "out = COGROUP sales BY shop, towns BY shop;",
    distinct: "out = DISTINCT towns;",
    join_in_memory: "out = JOIN sales BY shop LEFT OUTER, towns BY shop;",
    join_that_can_spill: "
        other = LOAD 'huge' AS (shop:chararray);
        out = JOIN huge BY shop, other BY shop;",
    join_filter_beneath_an_aggregation: "
        totals = FOREACH (GROUP sales BY shop) GENERATE group, SUM(sales.amount);
        out = JOIN totals BY group, (FILTER towns BY town == 'Oslo') BY shop;",
    cross: "out = CROSS sales, towns;",
    sort_in_memory: "out = ORDER sales BY amount DESC;",
    sort_that_spills: "out = ORDER huge BY item;",
    top_k: "out = LIMIT (ORDER sales BY amount DESC) 3;",
    limit: "out = LIMIT sales 3;",
    rank: "out = RANK sales BY amount DENSE;",
    stream: "out = STREAM sales THROUGH `cat`;",
    union_of_a_shared_relation: "
        shops = DISTINCT towns;
        SPLIT shops INTO north IF shop == 'north', rest OTHERWISE;
        out = UNION north, rest;",
    union_of_small_inputs: "
        SET pigbook.split.bytes 1m;
        many = UNION towns, towns, towns, towns, towns, towns, towns, towns, towns;
        out = UNION many, towns;",
    table_in_memory: "out = FILTER numbers BY n > 1;",
    scalar: "
        total = FOREACH (GROUP sales ALL) GENERATE SUM(sales.amount) AS amount;
        out = FOREACH sales GENERATE 100 * amount / total.amount;",
}

/// Returns a plan for a cluster. EXPLAIN contacts no scheduler, so an idle port serves as one.
#[cfg(feature = "cluster")]
fn cluster_plan(script: &str) -> String {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    physical_plan(&format!("SET pigbook.scheduler '{}';", port.local_addr().unwrap()), script)
}

#[cfg(feature = "cluster")]
snapshots! { cluster_plan;
    cluster_aggregation: "out = FOREACH (GROUP sales BY shop PARALLEL 3) GENERATE COUNT(sales);",
    cluster_broadcast_join: "out = JOIN sales BY shop, towns BY shop;",
    cluster_sort_and_rank: "out = RANK sales BY amount PARALLEL 3;",
    cluster_shared_relation: "
        shops = DISTINCT towns;
        out = UNION (FILTER shops BY shop == 'north'), (LIMIT shops 1);",
}
