v = LOAD '$in/views.tsv' AS (user:chararray, action:int, seconds:int, query:chararray, ip:long, day:chararray, revenue:double, info:map[chararray]);
r = DISTINCT (FOREACH v GENERATE user, action);
STORE r INTO '$out';
