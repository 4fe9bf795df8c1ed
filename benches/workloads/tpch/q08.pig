IMPORT 'tables.macros';
lineitem = load_lineitem('$in/tpch');
orders = load_orders('$in/tpch');
customer = load_customer('$in/tpch');
supplier = load_supplier('$in/tpch');
part = load_part('$in/tpch');
region = load_region('$in/tpch');
origin = load_nation('$in/tpch');
destination = load_nation('$in/tpch');
ordered = JOIN orders BY o_orderkey, lineitem BY l_orderkey;
named = JOIN ordered BY l_partkey, part BY p_partkey;
bought = JOIN named BY o_custkey, customer BY c_custkey;
received = JOIN bought BY c_nationkey, destination BY n_nationkey;
placed = JOIN received BY n_regionkey, region BY r_regionkey;
sellers = JOIN supplier BY s_nationkey, origin BY n_nationkey;
sold = JOIN placed BY l_suppkey, sellers BY s_suppkey;
market = FILTER sold BY r_name == 'AMERICA' AND p_type == 'ECONOMY ANODIZED STEEL'
    AND o_orderdate >= '1995-01-01' AND o_orderdate <= '1996-12-31';
sales = FOREACH market GENERATE SUBSTRING(o_orderdate, 0, 4) AS year,
    l_extendedprice * (1 - l_discount) AS net, origin::n_name AS seller;
shares = FOREACH (GROUP sales BY year) {
    brazil = FILTER sales BY seller == 'BRAZIL';
    GENERATE group, SUM(brazil.net) / SUM(sales.net);
};
r = ORDER shares BY $0;
STORE r INTO '$out';
