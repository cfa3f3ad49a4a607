SELECT * FROM lru_events((SELECT trace_pack(-rowid, key, size, time) FROM t), '9B', 'lru', 5);

SELECT * FROM lru_replay('t', '["20%", "40B"]', '["all"]', 3, 9);

SELECT * FROM v LEFT JOIN lru_contents('t', '9', 'optimal', 50) USING (key);

SELECT * FROM lru_curve('t') UNION ALL SELECT * FROM lru_curve('t', '[1, "50%"]');

SELECT * FROM pipeline_sim('SELECT key FROM t LIMIT 9', 't', 99, 2, 5, 'optimal');

-- fails
SELECT * FROM lru_replay('t', 1, 'lur');

-- fails
SELECT * FROM lru_events('t', '1MB', 'optimal');
