IMPORT 'tables.macros';
lineitem = load_lineitem('$in/tpch');
shipped = FILTER lineitem BY l_shipdate <= '1998-09-02';
priced = FOREACH shipped GENERATE l_returnflag, l_linestatus, l_quantity, l_extendedprice, l_discount,
    l_extendedprice * (1 - l_discount) AS net, l_extendedprice * (1 - l_discount) * (1 + l_tax) AS charge;
sums = FOREACH (GROUP priced BY (l_returnflag, l_linestatus)) GENERATE FLATTEN(group),
    SUM(priced.l_quantity), SUM(priced.l_extendedprice), SUM(priced.net), SUM(priced.charge),
    AVG(priced.l_quantity), AVG(priced.l_extendedprice), AVG(priced.l_discount), COUNT_STAR(priced);
r = ORDER sums BY $0, $1;
STORE r INTO '$out';
