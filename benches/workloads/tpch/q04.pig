IMPORT 'tables.macros';
orders = load_orders('$in/tpch');
lineitem = load_lineitem('$in/tpch');
quarter = FILTER orders BY o_orderdate >= '1993-07-01' AND o_orderdate < '1993-10-01';
late = FILTER lineitem BY l_commitdate < l_receiptdate;
with_late = FILTER (COGROUP quarter BY o_orderkey, late BY l_orderkey) BY NOT IsEmpty(late);
delayed = FOREACH with_late GENERATE FLATTEN(quarter.o_orderpriority) AS priority;
r = ORDER (FOREACH (GROUP delayed BY priority) GENERATE group, COUNT_STAR(delayed)) BY $0;
STORE r INTO '$out';
