IMPORT 'tables.macros';
lineitem = load_lineitem('$in/tpch');
chosen = FILTER lineitem BY l_shipdate >= '1994-01-01' AND l_shipdate < '1995-01-01'
    AND l_discount >= 0.05 AND l_discount <= 0.07 AND l_quantity < 24;
lost = FOREACH chosen GENERATE l_extendedprice * l_discount AS amount;
r = FOREACH (GROUP lost ALL) GENERATE SUM(lost.amount);
STORE r INTO '$out';
