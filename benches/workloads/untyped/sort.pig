v = LOAD '$in/views.tsv' AS (user, action, seconds, query, ip, day, revenue, info);
slim = FOREACH v GENERATE query, (long)ip, user, seconds;
r = ORDER slim BY query, ip DESC;
STORE r INTO '$out';
