IMPORT 'tables.macros';
customer = load_customer('$in/tpch');
orders = load_orders('$in/tpch');
lineitem = load_lineitem('$in/tpch');
nation = load_nation('$in/tpch');
quarter = FILTER orders BY o_orderdate >= '1993-10-01' AND o_orderdate < '1994-01-01';
returned = FILTER lineitem BY l_returnflag == 'R';
bought = JOIN customer BY c_custkey, quarter BY o_custkey;
placed = JOIN bought BY c_nationkey, nation BY n_nationkey;
losses = FOREACH (JOIN placed BY o_orderkey, returned BY l_orderkey) GENERATE c_custkey, c_name, c_acctbal, c_phone,
    n_name, c_address, c_comment, l_extendedprice * (1 - l_discount) AS net;
sums = FOREACH (GROUP losses BY (c_custkey, c_name, c_acctbal, c_phone, n_name, c_address, c_comment))
    GENERATE FLATTEN(group), SUM(losses.net) AS revenue;
r = LIMIT (ORDER sums BY revenue DESC) 20;
STORE r INTO '$out';
