SELECT placed, count(*) FROM (
    SELECT c_custkey, count(o_orderkey) AS placed
    FROM customer LEFT JOIN orders ON c_custkey = o_custkey AND o_comment NOT LIKE '%special%requests%' GROUP BY ALL)
GROUP BY ALL ORDER BY 2 DESC, 1 DESC
