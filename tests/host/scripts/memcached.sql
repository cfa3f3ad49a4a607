SELECT * FROM lru_replay('SELECT key, size * 150000 AS size, time * 3 AS time FROM t',
    '["2MiB", "12MiB"]', '{"server": "memcached", "growth_factor": 2, "ttl": 70}');

SELECT * FROM lru_events('SELECT key, rowid * 9000 AS size, time FROM t WHERE rowid < 9', '2MiB',
    '{"server": "memcached", "max_object": "512KiB"}');

-- fails
SELECT * FROM lru_replay('t', '2MiB', '{"server": "memcached", "growth_factor": 1}');
