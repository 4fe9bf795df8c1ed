IMPORT 'tables.macros';
lineitem = load_lineitem('$in/tpch');
part = load_part('$in/tpch');
named = JOIN lineitem BY l_partkey, part BY p_partkey;
chosen = FILTER named BY
    (p_brand == 'Brand#12' AND p_container MATCHES 'SM CASE|SM BOX|SM PACK|SM PKG'
        AND l_quantity >= 1 AND l_quantity <= 11 AND p_size >= 1 AND p_size <= 5
        AND l_shipmode MATCHES 'AIR|AIR REG' AND l_shipinstruct == 'DELIVER IN PERSON')
    OR (p_brand == 'Brand#23' AND p_container MATCHES 'MED BAG|MED BOX|MED PKG|MED PACK'
        AND l_quantity >= 10 AND l_quantity <= 20 AND p_size >= 1 AND p_size <= 10
        AND l_shipmode MATCHES 'AIR|AIR REG' AND l_shipinstruct == 'DELIVER IN PERSON')
    OR (p_brand == 'Brand#34' AND p_container MATCHES 'LG CASE|LG BOX|LG PACK|LG PKG'
        AND l_quantity >= 20 AND l_quantity <= 30 AND p_size >= 1 AND p_size <= 15
        AND l_shipmode MATCHES 'AIR|AIR REG' AND l_shipinstruct == 'DELIVER IN PERSON');
sales = FOREACH chosen GENERATE l_extendedprice * (1 - l_discount) AS net;
r = FOREACH (GROUP sales ALL) GENERATE SUM(sales.net);
STORE r INTO '$out';
