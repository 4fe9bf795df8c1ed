v = LOAD '$in/views.tsv' AS (user:chararray, action:int, seconds:int, query:chararray, ip:long, day:chararray, revenue:double, info:map[chararray]);
u = LOAD '$in/users.tsv' AS (name:chararray, city:chararray, state:chararray, age:int);
j = JOIN v BY user, u BY name USING 'skewed';
r = FOREACH j GENERATE user, city, revenue;
STORE r INTO '$out';
