SET pigbook.memory '512m';
IMPORT 'log.macros';
v = log_of('$in');
r = FOREACH (GROUP v BY ip % 1000000) GENERATE FLATTEN(v), COUNT(v);
STORE r INTO '$out';
