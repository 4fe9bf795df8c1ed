IMPORT 'tables.macros';
part = load_part('$in/tpch');
partsupp = load_partsupp('$in/tpch');
supplier = load_supplier('$in/tpch');
blamed = FILTER supplier BY s_comment MATCHES '.*Customer.*Complaints.*';
clean = FILTER (COGROUP partsupp BY ps_suppkey, blamed BY s_suppkey) BY IsEmpty(blamed);
offers = FOREACH clean GENERATE FLATTEN(partsupp);
wanted = FILTER (JOIN offers BY ps_partkey, part BY p_partkey) BY p_brand != 'Brand#45'
    AND NOT p_type MATCHES 'MEDIUM POLISHED.*' AND p_size IN (49, 14, 23, 45, 19, 3, 36, 9);
counts = FOREACH (GROUP wanted BY (p_brand, p_type, p_size))
    GENERATE FLATTEN(group), COUNT(org.apache.pig.builtin.Distinct(wanted.ps_suppkey)) AS suppliers;
r = ORDER counts BY suppliers DESC, $0, $1, $2;
STORE r INTO '$out';
