raw = LOAD '$in/salaries.csv' USING org.apache.pig.piggybank.storage.CSVExcelStorage();
paid = FOREACH raw GENERATE $1 AS title, (double)REPLACE($2, ',', '') AS salary, $4 AS kind, $6 AS year;
boards = FILTER paid BY kind == 'LBOE' AND year == 2010;
stats = FOREACH (GROUP boards BY title)
    GENERATE group AS title, COUNT(boards), MIN(boards.salary), MAX(boards.salary), AVG(boards.salary);
r = ORDER stats BY title;
STORE r INTO '$out';
