v = LOAD '$in/views.tsv' AS (user:chararray, action:int, seconds:int, query:chararray, ip:long, day:chararray, revenue:double, info:map[chararray]);
r = RANK (FOREACH v GENERATE user, revenue) BY revenue DESC;
STORE r INTO '$out';
