v = LOAD '$in/views.tsv';
r = FOREACH (GROUP v BY ($0, $5, $1)) GENERATE FLATTEN(group), SUM(v.$2);
STORE r INTO '$out';
