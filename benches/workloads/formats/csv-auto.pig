v = LOAD '$in/formats/views.csv' USING AutoStorage();
r = FOREACH (GROUP (FILTER v BY action == 1) BY day) GENERATE ToString(group, 'yyyy-MM-dd'), COUNT_STAR($1), SUM($1.seconds), MAX($1.revenue);
STORE r INTO '$out';
