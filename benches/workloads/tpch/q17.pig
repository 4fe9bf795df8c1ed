IMPORT 'tables.macros';
lineitem = load_lineitem('$in/tpch');
part = load_part('$in/tpch');
boxed = FILTER part BY p_brand == 'Brand#23' AND p_container == 'MED BOX';
theirs = FILTER (COGROUP lineitem BY l_partkey, boxed BY p_partkey) BY COUNT(boxed) > 0;
lines = FOREACH theirs GENERATE FLATTEN(lineitem), 0.2 * AVG(lineitem.l_quantity) AS usual;
small = FILTER lines BY l_quantity < usual;
r = FOREACH (GROUP small ALL) GENERATE SUM(small.l_extendedprice) / 7.0;
STORE r INTO '$out';
