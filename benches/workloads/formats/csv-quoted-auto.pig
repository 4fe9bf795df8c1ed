s = LOAD '$in/formats/salaries.csv' USING AutoStorage();
b = FILTER s BY kind == 'LBOE' AND year == 2010;
r = FOREACH (GROUP b BY title) GENERATE group, COUNT_STAR(b), MIN(b.salary), MAX(b.salary), AVG(b.salary);
STORE r INTO '$out';
