v = LOAD '$in/views.tsv.gz' AS (user:chararray, action:int, seconds:int, query:chararray, ip:long, day:chararray, revenue:double, info:map[chararray]);
SPLIT v INTO seen IF action == 1, bought IF action == 2;
a = FOREACH (GROUP seen BY day) GENERATE group AS day, SUM(seen.seconds) AS seconds;
b = FOREACH (GROUP bought BY day) GENERATE group AS day, MAX(bought.revenue) AS revenue;
r = FOREACH (JOIN a BY day, b BY day) GENERATE a::day, seconds, revenue;
STORE r INTO '$out';
