SELECT query, info, count(*), sum(seconds) FROM log GROUP BY ALL
