v = LOAD '$in/views.parquet' USING ParquetLoader();
r = FOREACH (GROUP v BY day) GENERATE group, COUNT_STAR(v), SUM(v.seconds);
STORE r INTO '$out';
