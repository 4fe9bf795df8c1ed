SELECT c_phone[:2], count(*), sum(c_acctbal) FROM customer
WHERE c_phone[:2] IN ('13', '31', '23', '29', '30', '18', '17')
    AND c_acctbal > (
        SELECT avg(c_acctbal) FROM customer
        WHERE c_acctbal > 0 AND c_phone[:2] IN ('13', '31', '23', '29', '30', '18', '17'))
    AND NOT EXISTS (FROM orders WHERE o_custkey = c_custkey)
GROUP BY ALL ORDER BY 1
