SET pigbook.memory '512m';
IMPORT 'log.macros';
v = log_of('$in');
r = FOREACH (GROUP v BY action) {
    sorted = ORDER v BY seconds DESC, ip;
    best = LIMIT sorted 10;
    GENERATE FLATTEN(best);
};
STORE r INTO '$out';
