IMPORT 'tables.macros';
customer = load_customer('$in/tpch');
orders = load_orders('$in/tpch');
lineitem = load_lineitem('$in/tpch');
sizes = FOREACH (GROUP lineitem BY l_orderkey) GENERATE group AS orderkey, SUM(lineitem.l_quantity) AS quantity;
large = FILTER sizes BY quantity > 300;
placed = JOIN orders BY o_orderkey, large BY orderkey;
named = FOREACH (JOIN placed BY o_custkey, customer BY c_custkey)
    GENERATE c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, quantity;
r = LIMIT (ORDER named BY o_totalprice DESC, o_orderdate) 100;
STORE r INTO '$out';
