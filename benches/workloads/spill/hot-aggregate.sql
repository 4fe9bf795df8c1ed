SELECT action, count(DISTINCT query), sum(seconds), max(info) FROM log GROUP BY action
