SET pigbook.memory '512m';
IMPORT 'log.macros';
v = log_of('$in');
w = log_of('$in');
r = FOREACH (COGROUP v BY ip / 100, w BY ip / 100 + 1) GENERATE FLATTEN(v.(user, query)), MAX(w.info);
STORE r INTO '$out';
