v = LOAD '$in/views.tsv' AS (user:chararray, action:int, seconds:int, query:chararray, ip:long, day:chararray, revenue:double, info:map[chararray]);
u = LOAD '$in/users.tsv' AS (name:chararray, city:chararray, state:chararray, age:int);
lengthy = FILTER v BY seconds > 500;
j = JOIN u BY name LEFT OUTER, lengthy BY user;
r = FOREACH j GENERATE name, city, day, seconds;
STORE r INTO '$out';
