SELECT day, count(*), sum(seconds) FROM small_views GROUP BY day
