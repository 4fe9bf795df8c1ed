IMPORT 'tables.macros';
orders = load_orders('$in/tpch');
lineitem = load_lineitem('$in/tpch');
late = FILTER lineitem BY l_shipmode IN ('MAIL', 'SHIP') AND l_commitdate < l_receiptdate AND l_shipdate < l_commitdate
    AND l_receiptdate >= '1994-01-01' AND l_receiptdate < '1995-01-01';
lines = FOREACH (JOIN orders BY o_orderkey, late BY l_orderkey)
    GENERATE l_shipmode, (o_orderpriority IN ('1-URGENT', '2-HIGH') ? 1 : 0) AS high;
r = ORDER (FOREACH (GROUP lines BY l_shipmode) GENERATE group, SUM(lines.high), COUNT_STAR(lines) - SUM(lines.high)) BY $0;
STORE r INTO '$out';
