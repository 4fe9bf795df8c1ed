SELECT "user", seconds, day, revenue FROM views WHERE seconds < 100;
SELECT "user", seconds, day, revenue FROM views WHERE seconds >= 100 AND seconds < 500;
SELECT "user", seconds, day, revenue FROM views WHERE seconds >= 500
