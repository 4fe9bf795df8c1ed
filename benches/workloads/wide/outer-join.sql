SELECT name, city, day, seconds FROM users LEFT JOIN (FROM views WHERE seconds > 500) ON name = "user"
