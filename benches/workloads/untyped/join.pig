v = LOAD '$in/views.tsv' AS (user, action, seconds, query, ip, day, revenue, info);
u = LOAD '$in/users.tsv' AS (name, city, state, age);
j = JOIN v BY user, u BY name;
r = FOREACH (GROUP j BY state) GENERATE group, COUNT_STAR(j), SUM(j.seconds), MAX(j.age);
STORE r INTO '$out';
