REGISTER '$code';
views = LOAD '$in/views.tsv' AS (user:chararray, action:int, seconds:int, query:chararray);
lengths = FOREACH views GENERATE user, bench.Length(query);
STORE lengths INTO '$out';
