-- Replays every policy at a ladder of round capacities, in entries and, given sizes, in bytes.

-- The policies that can be recommended. A tie goes to LRU, and then to the simpler one.
DROP TABLE IF EXISTS temp.lrubloom_policies;
CREATE TEMP TABLE lrubloom_policies AS
SELECT key AS rank, value AS policy FROM json_each(
    '["lru", "fifo", "clock", "sieve", "lfu", "2q", "s3fifo", "arc", "lirs", "tinylfu"]');

-- Every measurement, the searches' too. One in bytes has at most three significant digits, so
-- `room` is exact.
DROP TABLE IF EXISTS temp.lrubloom_replays;
CREATE TEMP TABLE lrubloom_replays(
    unit TEXT, capacity INTEGER, policy TEXT, hits INTEGER, hit_rate REAL,
    room TEXT AS (iif(unit = 'entries',
        format('%,d %s', capacity, iif(capacity = 1, 'entry', 'entries')),
        format('%g %s', capacity / pow(1000, (length(capacity) - 1) / 3),
               '["B", "kB", "MB", "GB", "TB", "PB", "EB"]' ->> ((length(capacity) - 1) / 3)))),
    UNIQUE (unit, capacity, policy) ON CONFLICT IGNORE);

-- A row for each rung of the ladder. 'optimal' takes no capacity in bytes.
DROP TABLE IF EXISTS temp.lrubloom_ladder;
CREATE TEMP TABLE lrubloom_ladder(
    unit TEXT, capacity INTEGER, room TEXT, accesses INTEGER,
    lru_hits INTEGER, best_policy TEXT, best_hits INTEGER, optimal_hits INTEGER,
    misses_saved INTEGER AS (best_hits - lru_hits),
    share_saved REAL AS (1.0 * misses_saved / (accesses - lru_hits)),
    misses_over_optimal INTEGER AS (optimal_hits - best_hits));

-- For each unit, the policies by their hits over the whole ladder, best first.
DROP TABLE IF EXISTS temp.lrubloom_standings;
CREATE TEMP TABLE lrubloom_standings(unit TEXT, place INTEGER, policy TEXT);

CREATE TEMP TRIGGER lrubloom_compare_step AFTER INSERT ON lrubloom_steps WHEN new.step = 'compare'
BEGIN
    -- The ladder ends where LRU has every hit it can get. It starts a thousandth of the way there,
    -- or lower if the target is met early. A long trace gets fewer rungs, to save time.
    INSERT INTO lrubloom_replays
    WITH
        round_number(amount) AS (
            SELECT digit.value * CAST(pow(10, power.value) AS INTEGER)
            FROM json_each('[1, 2, 5]') AS digit, generate_series(0, 18) AS power),
        entries(bottom, top) AS (
            SELECT max(1, min(max(capacity) / 1000,
                              min(iif(hit_rate >= target, capacity, 1e18)) / 3)), max(capacity)
            FROM lrubloom_options, lrubloom_curve),
        span(unit, bottom, top) AS (
            SELECT 'entries', bottom, top FROM entries
            UNION ALL
            SELECT 'bytes', bottom * (distinct_bytes / distinct_keys), distinct_bytes
            FROM entries, lrubloom_workload WHERE distinct_bytes NOT NULL),
        rung(unit, amount, from_top, count) AS (
            SELECT unit, amount, row_number() OVER (PARTITION BY unit ORDER BY amount DESC) - 1,
                   count(*) OVER (PARTITION BY unit)
            FROM span, round_number
            WHERE amount BETWEEN bottom
                         AND (SELECT min(amount) FROM round_number WHERE amount >= top)),
        ladder(capacities) AS (
            SELECT json_group_array(amount || iif(unit = 'bytes', 'B', ''))
            FROM rung, lrubloom_workload
            WHERE max_hits > 0
                  AND from_top % ceil(count / iif(accesses > 5000000, 6.0, 12.0)) = 0)
    SELECT unit, capacity, policy, hits, hit_rate
    FROM lru_replay((SELECT trace FROM lrubloom_trace), (SELECT capacities FROM ladder), 'all', 0,
                    (SELECT ttl FROM lrubloom_options));

    INSERT INTO lrubloom_ladder
    SELECT unit, capacity, room, accesses, max(hits) FILTER (WHERE policy = 'lru'),
           max(policy) FILTER (WHERE place = 1), max(hits) FILTER (WHERE place = 1),
           max(hits) FILTER (WHERE policy = 'optimal')
    FROM lrubloom_workload,
         (SELECT *, row_number() OVER (PARTITION BY unit, capacity
                                       ORDER BY rank IS NULL, hits DESC, rank) AS place
          FROM lrubloom_replays LEFT JOIN lrubloom_policies USING (policy))
    GROUP BY unit, capacity;

    INSERT INTO lrubloom_standings
    SELECT unit, row_number() OVER (PARTITION BY unit ORDER BY sum(hits) DESC, rank), policy
    FROM lrubloom_replays JOIN lrubloom_policies USING (policy) GROUP BY unit, policy;
END;
