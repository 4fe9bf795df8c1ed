p = LOAD '$in/pages.tsv' AS (user:chararray, links:bag{(link:map[chararray])});
l = FOREACH p GENERATE FLATTEN(links) AS link;
hosts = FOREACH l GENERATE link#'host' AS host, (int)link#'rank' AS place;
r = FOREACH (GROUP hosts BY host) GENERATE group, COUNT(hosts), SUM(hosts.place);
STORE r INTO '$out';
