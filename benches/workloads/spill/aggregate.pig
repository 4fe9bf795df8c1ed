SET pigbook.memory '512m';
IMPORT 'log.macros';
v = log_of('$in');
r = FOREACH (GROUP v BY (query, info)) GENERATE FLATTEN(group), COUNT(v), SUM(v.seconds);
STORE r INTO '$out';
