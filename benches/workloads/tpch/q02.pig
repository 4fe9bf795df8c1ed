IMPORT 'tables.macros';
part = load_part('$in/tpch');
supplier = load_supplier('$in/tpch');
partsupp = load_partsupp('$in/tpch');
nation = load_nation('$in/tpch');
region = load_region('$in/tpch');
offers = JOIN partsupp BY ps_suppkey, supplier BY s_suppkey;
placed = JOIN offers BY s_nationkey, nation BY n_nationkey;
named = JOIN placed BY ps_partkey, part BY p_partkey;
known = JOIN named BY n_regionkey, region BY r_regionkey;
wanted = FILTER known BY r_name == 'EUROPE' AND p_size == 15 AND p_type MATCHES '.*BRASS';
priced = FOREACH (GROUP wanted BY p_partkey) GENERATE FLATTEN(wanted), MIN(wanted.ps_supplycost) AS least;
cheapest = FOREACH (FILTER priced BY ps_supplycost == least)
    GENERATE s_acctbal, s_name, n_name, p_partkey, p_mfgr, s_address, s_phone, s_comment;
r = LIMIT (ORDER cheapest BY s_acctbal DESC, n_name, s_name, p_partkey) 100;
STORE r INTO '$out';
