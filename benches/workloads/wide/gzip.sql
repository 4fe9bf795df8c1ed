SELECT day, count(*), sum(seconds) FROM zipped_views GROUP BY day
