v = LOAD '$in/views.tsv.gz' AS (user:chararray, action:int, seconds:int, query:chararray, ip:long, day:chararray, revenue:double, info:map[chararray]);
r = FOREACH (GROUP v BY day) GENERATE group, COUNT_STAR(v), SUM(v.seconds);
STORE r INTO '$out';
