SELECT day, count(*), sum(seconds), max(revenue) FROM json_views WHERE action = 1 GROUP BY day
