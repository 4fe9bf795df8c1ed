v = LOAD '$in/views.tsv';
r = FOREACH (GROUP v BY $5) {
    who = DISTINCT v.$0;
    bought = FILTER v BY $1 == 2;
    GENERATE group, COUNT(who), COUNT_STAR(bought);
};
STORE r INTO '$out';
