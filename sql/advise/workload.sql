-- What the workload is like, and the most hits that any cache could have on it.

DROP TABLE IF EXISTS temp.lrubloom_workload;
CREATE TEMP TABLE lrubloom_workload(
    accesses INTEGER, distinct_keys INTEGER, one_hit_keys INTEGER, top10_share REAL,
    distinct_bytes INTEGER, max_hits INTEGER,
    max_hit_rate REAL AS (1.0 * max_hits / accesses),
    -- How many times as often as the average key the ten busiest are requested.
    top10_ratio REAL AS (top10_share * distinct_keys / min(10, distinct_keys)),
    skew TEXT AS (CASE
        WHEN top10_ratio < 2 THEN 'slight'
        WHEN top10_ratio >= 100 OR top10_share >= 0.5 THEN 'strong'
        WHEN top10_ratio >= 10 OR top10_share >= 0.2 THEN 'moderate'
        ELSE 'slight' END));

-- LRU's exact curve in entries, with no ttl.
DROP TABLE IF EXISTS temp.lrubloom_curve;
CREATE TEMP TABLE lrubloom_curve(capacity INTEGER PRIMARY KEY, hits INTEGER, hit_rate REAL);

CREATE TEMP TRIGGER lrubloom_workload_step AFTER INSERT ON lrubloom_steps WHEN new.step = 'workload'
BEGIN
    -- A cache with room for every key misses only first requests and stale entries.
    -- The schema name keeps a table of the user's called trace_stats from hiding the function.
    INSERT INTO lrubloom_workload
    SELECT s.accesses, distinct_keys, one_hit_keys, top10_share, distinct_bytes,
           (SELECT hits FROM lru_replay(trace, '100%', 'lru', 0, o.ttl))
    FROM lrubloom_options AS o, lrubloom_trace CROSS JOIN lrubloom.trace_stats(trace) AS s;

    INSERT INTO lrubloom_curve
    SELECT capacity, hits, hit_rate FROM lru_curve((SELECT trace FROM lrubloom_trace));
END;
