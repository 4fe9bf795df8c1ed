FROM log ORDER BY query, ip, "user"
