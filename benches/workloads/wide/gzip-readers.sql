SELECT day, sum(seconds) FILTER (action = 1), max(revenue) FILTER (action = 2) FROM zipped_views GROUP BY day
