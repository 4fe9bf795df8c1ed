SET pigbook.memory '512m';
IMPORT 'log.macros';
v = log_of('$in');
r = DISTINCT v;
STORE r INTO '$out';
