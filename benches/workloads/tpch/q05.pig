IMPORT 'tables.macros';
region = load_region('$in/tpch');
nation = load_nation('$in/tpch');
supplier = load_supplier('$in/tpch');
customer = load_customer('$in/tpch');
orders = load_orders('$in/tpch');
lineitem = load_lineitem('$in/tpch');
asia = FILTER region BY r_name == 'ASIA';
lands = JOIN nation BY n_regionkey, asia BY r_regionkey;
buyers = JOIN customer BY c_nationkey, lands BY n_nationkey;
recent = FILTER orders BY o_orderdate >= '1994-01-01' AND o_orderdate < '1995-01-01';
bought = JOIN recent BY o_custkey, buyers BY c_custkey;
lines = JOIN lineitem BY l_orderkey, bought BY o_orderkey;
local = FOREACH (JOIN lines BY (l_suppkey, c_nationkey), supplier BY (s_suppkey, s_nationkey))
    GENERATE n_name, l_extendedprice * (1 - l_discount) AS net;
r = ORDER (FOREACH (GROUP local BY n_name) GENERATE group, SUM(local.net)) BY $1 DESC;
STORE r INTO '$out';
