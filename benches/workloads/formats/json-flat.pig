v = LOAD '$in/formats/views.jsonl' USING JsonLoader('user:chararray, action:int, seconds:int, query:chararray, ip:long, day:chararray, revenue:double, info:chararray');
r = FOREACH (GROUP (FILTER v BY action == 1) BY day) GENERATE group, COUNT_STAR($1), SUM($1.seconds), MAX($1.revenue);
STORE r INTO '$out';
