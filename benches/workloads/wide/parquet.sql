SELECT day, count(*), sum(seconds) FROM parquet_views GROUP BY day
