SELECT day, count(*), sum(seconds), max(revenue) FROM auto_json_views WHERE action = 1 GROUP BY day
