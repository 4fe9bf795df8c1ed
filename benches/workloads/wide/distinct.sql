SELECT DISTINCT "user", action FROM views
