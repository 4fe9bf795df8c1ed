SELECT v."user", v.query, w.day, w.info FROM log v JOIN log w USING (ip)
