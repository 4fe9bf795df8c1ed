SELECT log.*, n FROM log JOIN (SELECT ip % 1000000 AS k, count(*) AS n FROM log GROUP BY k) ON ip % 1000000 = k
