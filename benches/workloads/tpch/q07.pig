IMPORT 'tables.macros';
lineitem = load_lineitem('$in/tpch');
orders = load_orders('$in/tpch');
customer = load_customer('$in/tpch');
supplier = load_supplier('$in/tpch');
origin = load_nation('$in/tpch');
destination = load_nation('$in/tpch');
ordered = JOIN lineitem BY l_orderkey, orders BY o_orderkey;
bought = JOIN ordered BY o_custkey, customer BY c_custkey;
sold = JOIN bought BY l_suppkey, supplier BY s_suppkey;
sent = JOIN sold BY s_nationkey, origin BY n_nationkey;
received = JOIN sent BY c_nationkey, destination BY n_nationkey;
traded = FILTER received BY l_shipdate >= '1995-01-01' AND l_shipdate <= '1996-12-31'
    AND ((origin::n_name == 'FRANCE' AND destination::n_name == 'GERMANY')
        OR (origin::n_name == 'GERMANY' AND destination::n_name == 'FRANCE'));
shipping = FOREACH traded GENERATE origin::n_name AS seller, destination::n_name AS buyer,
    SUBSTRING(l_shipdate, 0, 4) AS year, l_extendedprice * (1 - l_discount) AS net;
sums = FOREACH (GROUP shipping BY (seller, buyer, year)) GENERATE FLATTEN(group), SUM(shipping.net);
r = ORDER sums BY $0, $1, $2;
STORE r INTO '$out';
