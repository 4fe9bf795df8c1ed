SELECT "user", seconds FROM views WHERE action = 1 UNION ALL SELECT name, age FROM users
