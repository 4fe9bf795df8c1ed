SET pigbook.memory '512m';
IMPORT 'log.macros';
v = log_of('$in');
actions = DISTINCT (FOREACH v GENERATE action AS other);
r = FOREACH (CROSS v, actions) GENERATE query, other;
STORE r INTO '$out';
