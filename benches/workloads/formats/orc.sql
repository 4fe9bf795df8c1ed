SELECT day, count(*), sum(seconds), max(revenue) FROM orc_views WHERE action = 1 GROUP BY day
