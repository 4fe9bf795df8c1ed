v = LOAD '$in/views.tsv' AS (user:chararray, action:int, seconds:int, query:chararray, ip:long, day:chararray, revenue:double, info:map[chararray]);
slim = FOREACH v GENERATE user, seconds, day, revenue;
SPLIT slim INTO short IF seconds < 100, usual IF seconds >= 100 AND seconds < 500, lengthy OTHERWISE;
STORE short INTO '$out/short';
STORE usual INTO '$out/usual';
STORE lengthy INTO '$out/lengthy';
