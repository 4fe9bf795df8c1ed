IMPORT 'tables.macros';
lineitem = load_lineitem('$in/tpch');
part = load_part('$in/tpch');
partsupp = load_partsupp('$in/tpch');
supplier = load_supplier('$in/tpch');
nation = load_nation('$in/tpch');
forest = FILTER part BY p_name MATCHES 'forest.*';
year = FILTER lineitem BY l_shipdate >= '1994-01-01' AND l_shipdate < '1995-01-01';
listed = FILTER (COGROUP partsupp BY ps_partkey, forest BY p_partkey) BY NOT IsEmpty(forest);
offers = FOREACH listed GENERATE FLATTEN(partsupp);
stock = FOREACH (COGROUP offers BY (ps_partkey, ps_suppkey), year BY (l_partkey, l_suppkey))
    GENERATE FLATTEN(offers), 0.5 * SUM(year.l_quantity) AS needed;
excess = FILTER stock BY ps_availqty > needed;
canadian = FILTER (JOIN supplier BY s_nationkey, nation BY n_nationkey) BY n_name == 'CANADA';
stocked = FILTER (COGROUP canadian BY s_suppkey, excess BY ps_suppkey) BY NOT IsEmpty(excess);
r = ORDER (FOREACH stocked GENERATE FLATTEN(canadian.(s_name, s_address))) BY $0;
STORE r INTO '$out';
