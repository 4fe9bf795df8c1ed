v = LOAD '$in/views.tsv' AS (user, action, seconds, query, ip, day, revenue, info);
words = FOREACH v GENERATE FLATTEN(TOKENIZE(query)) AS word;
r = FOREACH (GROUP words BY word) GENERATE group, COUNT(words);
STORE r INTO '$out';
