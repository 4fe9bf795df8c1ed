SELECT regexp_extract(link, 'host#([^,\]]*)', 1) AS host, count(*), sum(regexp_extract(link, 'rank#([^,\]]*)', 1)::INT)
FROM (SELECT unnest(string_split(links, '),(')) AS link FROM pages) GROUP BY host
