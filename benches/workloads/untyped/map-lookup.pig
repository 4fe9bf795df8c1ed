v = LOAD '$in/views.tsv' AS (user, action, seconds, query, ip, day, revenue, info);
seen = FOREACH v GENERATE (action == 1 ? info#'os' : info#'lang') AS tag, seconds;
r = FOREACH (GROUP seen BY tag) GENERATE group, COUNT_STAR(seen), AVG(seen.seconds);
STORE r INTO '$out';
