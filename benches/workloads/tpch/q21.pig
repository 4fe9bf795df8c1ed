IMPORT 'tables.macros';
lineitem = load_lineitem('$in/tpch');
orders = load_orders('$in/tpch');
supplier = load_supplier('$in/tpch');
nation = load_nation('$in/tpch');
lines = FOREACH (GROUP lineitem BY l_orderkey) {
    late = FILTER lineitem BY l_receiptdate > l_commitdate;
    sellers = DISTINCT lineitem.l_suppkey;
    late_sellers = DISTINCT late.l_suppkey;
    GENERATE FLATTEN(late), COUNT(sellers) AS sellers, COUNT(late_sellers) AS late_sellers;
};
alone = FILTER lines BY sellers > 1 AND late_sellers == 1;
sold = JOIN alone BY l_suppkey, supplier BY s_suppkey;
placed = JOIN sold BY s_nationkey, nation BY n_nationkey;
waited = FILTER (JOIN placed BY l_orderkey, orders BY o_orderkey) BY n_name == 'SAUDI ARABIA' AND o_orderstatus == 'F';
counts = FOREACH (GROUP waited BY s_name) GENERATE group, COUNT_STAR(waited) AS waits;
r = LIMIT (ORDER counts BY waits DESC, group) 100;
STORE r INTO '$out';
