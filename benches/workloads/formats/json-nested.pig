v = LOAD '$in/formats/visits.jsonl' USING JsonLoader('user:chararray, day:chararray, client:(os:chararray, lang:chararray, ip:long), links:{(host:chararray, rank:int)}');
l = FOREACH v GENERATE client.os AS os, FLATTEN(links);
r = FOREACH (GROUP l BY os) GENERATE group, COUNT_STAR(l), SUM(l.rank), MAX(l.host);
STORE r INTO '$out';
