SET pigbook.memory '512m';
IMPORT 'log.macros';
v = log_of('$in');
r = ORDER v BY query, ip, user;
STORE r INTO '$out';
