SET pigbook.memory '512m';
IMPORT 'log.macros';
v = log_of('$in');
r = FOREACH (GROUP v BY action) {
    queries = DISTINCT v.query;
    GENERATE group, COUNT(queries), SUM(v.seconds), MAX(v.info);
};
STORE r INTO '$out';
