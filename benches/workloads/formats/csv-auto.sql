SELECT day, count(*), sum(seconds), max(revenue) FROM auto_csv_views WHERE action = 1 GROUP BY day
