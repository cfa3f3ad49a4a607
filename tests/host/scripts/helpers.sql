SELECT lrubloom_version(), lrubloom_config('threads'), round_half_even('0.125', 2);

SELECT lru_chart(size, time, rowid, 'svg', 'é'), lru_chart(size, time, rowid, 'text') FROM t;

-- fails
SELECT lrubloom_error('by request');

SELECT * FROM trace_zipf(3, 9) a FULL JOIN lru_events('SELECT key, time FROM t LIMIT 4', 2) b
ON b.n = (4 - a.n) || '';

-- fails
SELECT 1 FROM lru_replay('t', 5) r CROSS JOIN json_each('["fifo"]') j WHERE r.policy = j.value;

SELECT lrubloom_config('memory', '1GiB') > 0 FROM t LIMIT 1;
