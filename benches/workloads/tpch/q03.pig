IMPORT 'tables.macros';
customer = load_customer('$in/tpch');
orders = load_orders('$in/tpch');
lineitem = load_lineitem('$in/tpch');
builders = FILTER customer BY c_mktsegment == 'BUILDING';
early = FILTER orders BY o_orderdate < '1995-03-15';
late = FILTER lineitem BY l_shipdate > '1995-03-15';
theirs = JOIN early BY o_custkey, builders BY c_custkey;
lines = FOREACH (JOIN late BY l_orderkey, theirs BY o_orderkey)
    GENERATE l_orderkey, o_orderdate, o_shippriority, l_extendedprice * (1 - l_discount) AS net;
sums = FOREACH (GROUP lines BY (l_orderkey, o_orderdate, o_shippriority)) GENERATE FLATTEN(group), SUM(lines.net) AS revenue;
r = LIMIT (ORDER sums BY revenue DESC, o_orderdate) 10;
STORE r INTO '$out';
