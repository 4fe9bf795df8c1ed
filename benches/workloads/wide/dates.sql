SELECT month(t), week(t), sum(seconds) FROM (SELECT strptime(day, '%Y-%m-%d') AS t, seconds FROM views) GROUP BY ALL
