v = LOAD '$in/views.tsv' AS (user:chararray, action:int, seconds:int, query:chararray, ip:long, day:chararray, revenue:double, info:map[chararray]);
t = FOREACH v GENERATE ToDate(day, 'yyyy-MM-dd') AS time, seconds;
m = FOREACH t GENERATE GetMonth(time) AS month, GetWeek(time) AS week, seconds;
r = FOREACH (GROUP m BY (month, week)) GENERATE FLATTEN(group), SUM(m.seconds);
STORE r INTO '$out';
