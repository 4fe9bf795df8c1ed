IMPORT 'tables.macros';
customer = load_customer('$in/tpch');
orders = load_orders('$in/tpch');
usual = FILTER orders BY NOT o_comment MATCHES '.*special.*requests.*';
counts = FOREACH (COGROUP customer BY c_custkey INNER, usual BY o_custkey) GENERATE COUNT(usual) AS orders;
r = ORDER (FOREACH (GROUP counts BY orders) GENERATE group, COUNT(counts)) BY $1 DESC, $0 DESC;
STORE r INTO '$out';
