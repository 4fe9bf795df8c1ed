v = LOAD '$in/views.tsv';
hits = FILTER v BY $3 MATCHES '.*w1[0-9]*7 .*' AND $2 > 100;
r = FOREACH hits GENERATE $0, UPPER($3), REGEX_EXTRACT($5, '-([0-9]+)-', 1);
STORE r INTO '$out';
