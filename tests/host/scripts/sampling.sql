SELECT hits, hit_rate_error FROM lru_replay(json_object('sample', 0.5,
    'from', 'SELECT key, 9 AS size, 99 - n AS time FROM trace_zipf(20, 9, 0)'),
    '100B', '["sieve", "optimal"]', 10);

SELECT count(*) FROM lru_curve(trace_load('{"from": "SELECT key FROM trace_zipf(70, 999, 0)",
    "sample": 0.5}'));

SELECT distinct_keys, sample FROM trace_stats('{"from": "t", "sample": "auto"}');

-- fails
SELECT * FROM lru_events('{"from": "t", "sample": 0.5}', 1);

SELECT lrubloom_config('memory', 6e6);
SELECT accesses, sample FROM trace_stats(json_object('sample', 'auto',
    'from', 'SELECT printf(''%150000d'', key) AS key FROM trace_zipf(15, 999, 0)'));
SELECT lrubloom_config('memory', 1e9);
