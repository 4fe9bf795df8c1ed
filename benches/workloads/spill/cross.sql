SELECT query, other FROM log, (SELECT DISTINCT action AS other FROM log)
