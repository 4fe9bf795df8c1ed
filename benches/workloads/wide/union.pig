v = LOAD '$in/views.tsv' AS (user:chararray, action:int, seconds:int, query:chararray, ip:long, day:chararray, revenue:double, info:map[chararray]);
u = LOAD '$in/users.tsv' AS (name:chararray, city:chararray, state:chararray, age:int);
a = FOREACH (FILTER v BY action == 1) GENERATE user, seconds;
b = FOREACH u GENERATE name, age;
r = UNION a, b;
STORE r INTO '$out';
