SET pigbook.memory '512m';
IMPORT 'log.macros';
v = log_of('$in');
w = log_of('$in');
r = FOREACH (JOIN v BY ip, w BY ip) GENERATE v::user, v::query, w::day, w::info;
STORE r INTO '$out';
