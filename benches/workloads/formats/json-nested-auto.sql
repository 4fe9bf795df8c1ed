SELECT os, count(*), sum(link.rank), max(link.host) FROM (SELECT client.os, unnest(links) AS link FROM auto_json_visits) GROUP BY os
