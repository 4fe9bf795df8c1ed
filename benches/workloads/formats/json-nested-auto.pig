v = LOAD '$in/formats/visits.jsonl' USING AutoStorage();
l = FOREACH v GENERATE client.os AS os, FLATTEN(links);
r = FOREACH (GROUP l BY os) GENERATE group, COUNT_STAR(l), SUM(l.rank), MAX(l.host);
STORE r INTO '$out';
