IMPORT 'tables.macros';
part = load_part('$in/tpch');
lineitem = load_lineitem('$in/tpch');
month = FILTER lineitem BY l_shipdate >= '1995-09-01' AND l_shipdate < '1995-10-01';
lines = FOREACH (JOIN month BY l_partkey, part BY p_partkey) {
    net = l_extendedprice * (1 - l_discount);
    GENERATE net AS net, (STARTSWITH(p_type, 'PROMO') ? net : 0.0) AS promoted;
};
r = FOREACH (GROUP lines ALL) GENERATE 100 * SUM(lines.promoted) / SUM(lines.net);
STORE r INTO '$out';
