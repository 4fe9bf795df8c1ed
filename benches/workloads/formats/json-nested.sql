SELECT os, count(*), sum(link.rank), max(link.host) FROM (SELECT client.os, unnest(links) AS link FROM json_visits) GROUP BY os
