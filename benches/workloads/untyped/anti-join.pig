v = LOAD '$in/views.tsv';
u = LOAD '$in/users.tsv';
c = COGROUP u BY $0, v BY $0;
idle = FILTER c BY IsEmpty(v);
r = FOREACH idle GENERATE FLATTEN(u.($0, $1));
STORE r INTO '$out';
