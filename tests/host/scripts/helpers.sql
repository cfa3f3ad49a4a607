SELECT lrubloom_version(), lrubloom_config('threads'), round_half_even('0.125', 2);

SELECT lru_chart(size, time, rowid, 'svg', 'é'), lru_chart(size, time, rowid, 'text') FROM t;

-- fails
SELECT lrubloom_error('by request');
