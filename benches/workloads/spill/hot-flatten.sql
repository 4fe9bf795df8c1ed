SELECT log.*, n FROM log JOIN (SELECT action, count(*) AS n FROM log GROUP BY action) USING (action)
