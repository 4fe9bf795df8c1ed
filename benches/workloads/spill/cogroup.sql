SELECT "user", query, last FROM log LEFT JOIN (SELECT ip // 100 + 1 AS k, max(info) AS last FROM log GROUP BY k) ON ip // 100 = k
