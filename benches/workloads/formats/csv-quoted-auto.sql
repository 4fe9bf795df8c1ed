SELECT title, count(*), min(salary), max(salary), avg(salary) FROM auto_csv_salaries WHERE kind = 'LBOE' AND year = 2010 GROUP BY title
