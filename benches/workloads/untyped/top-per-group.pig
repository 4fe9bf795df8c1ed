v = LOAD '$in/views.tsv' AS (user, action, seconds, query, ip, day, revenue, info);
slim = FOREACH v GENERATE user, (int)seconds, (long)ip;
r = FOREACH (GROUP slim BY user) {
    longest = ORDER slim BY seconds DESC, ip;
    best = LIMIT longest 3;
    GENERATE group, FLATTEN(best.(seconds, ip));
};
STORE r INTO '$out';
