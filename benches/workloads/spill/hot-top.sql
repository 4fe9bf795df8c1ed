FROM log QUALIFY row_number() OVER (PARTITION BY action ORDER BY seconds DESC, ip) <= 10
