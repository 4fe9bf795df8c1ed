IMPORT 'tables.macros';
lineitem = load_lineitem('$in/tpch');
orders = load_orders('$in/tpch');
part = load_part('$in/tpch');
partsupp = load_partsupp('$in/tpch');
supplier = load_supplier('$in/tpch');
nation = load_nation('$in/tpch');
green = FILTER part BY p_name MATCHES '.*green.*';
named = JOIN lineitem BY l_partkey, green BY p_partkey;
sellers = JOIN supplier BY s_nationkey, nation BY n_nationkey;
sold = JOIN named BY l_suppkey, sellers BY s_suppkey;
costed = JOIN sold BY (l_suppkey, l_partkey), partsupp BY (ps_suppkey, ps_partkey);
profits = FOREACH (JOIN costed BY l_orderkey, orders BY o_orderkey) GENERATE n_name,
    SUBSTRING(o_orderdate, 0, 4) AS year, l_extendedprice * (1 - l_discount) - ps_supplycost * l_quantity AS amount;
sums = FOREACH (GROUP profits BY (n_name, year)) GENERATE FLATTEN(group), SUM(profits.amount);
r = ORDER sums BY $0, $1 DESC;
STORE r INTO '$out';
