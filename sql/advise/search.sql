-- Finds a capacity for each goal, in each unit:
--
--   target       LRU reaches the target
--   least_room   any policy reaches the target
--   plateau      LRU has 99% of the hits that unlimited room gives
--
-- The curve answers for LRU in entries with no ttl. The rest is bisection between two rungs of the
-- ladder, in which a policy drops out when it fails where another succeeds. The winner was
-- measured to fall short at `low` and to succeed at `high`, so the answer is true even where the
-- hit rate does not rise steadily.

DROP TABLE IF EXISTS temp.lrubloom_searches;
CREATE TEMP TABLE lrubloom_searches(
    unit TEXT, goal TEXT, rate REAL, is_exact INTEGER, contenders TEXT, low INTEGER, high INTEGER,
    -- The next probe is the middle, to three digits, until the ends are within 1%.
    middle INTEGER AS (low + (high - low) / 2),
    grain INTEGER AS (pow(10, max(0, length(middle) - 3))),
    probe INTEGER AS (iif(high - low > max(1, high / 100),
                          (middle + grain / 2) / grain * grain, NULL)));

DROP TABLE IF EXISTS temp.lrubloom_sizes;
CREATE TEMP TABLE lrubloom_sizes(
    unit TEXT, goal TEXT, policy TEXT, capacity INTEGER, room TEXT, hits INTEGER, hit_rate REAL,
    is_exact INTEGER, falls_short_at INTEGER);

CREATE TEMP TRIGGER lrubloom_bisect_step AFTER INSERT ON lrubloom_steps WHEN new.step = 'bisect'
BEGIN
    INSERT INTO lrubloom_replays
    SELECT r.unit, capacity, policy, hits, hit_rate
    FROM lrubloom_searches AS s
    CROSS JOIN lru_replay((SELECT trace FROM lrubloom_trace),
                          probe || iif(s.unit = 'bytes', 'B', ''), contenders, 0,
                          (SELECT ttl FROM lrubloom_options)) AS r
    WHERE probe NOT NULL;

    UPDATE lrubloom_searches SET (low, high, contenders) = (
        SELECT iif(count(*), low, probe), iif(count(*), probe, high),
               iif(count(*), json_group_array(policy), contenders)
        FROM lrubloom_replays AS r JOIN json_each(contenders) ON policy = value
        WHERE r.unit = lrubloom_searches.unit AND capacity = probe AND hit_rate >= rate)
    WHERE probe NOT NULL;
END;

CREATE TEMP TRIGGER lrubloom_search_step AFTER INSERT ON lrubloom_steps WHEN new.step = 'search'
BEGIN
    -- Each search starts below the lowest rung that succeeds. A target out of reach has none.
    INSERT INTO lrubloom_searches
    WITH
        goal(goal, rate) AS (
            SELECT value,
                   iif(value = 'plateau', 1.0 * (max_hits - max_hits / 100) / accesses, target)
            FROM json_each('["target", "least_room", "plateau"]'),
                 lrubloom_options, lrubloom_workload),
        success AS (
            SELECT *, min(capacity) OVER (PARTITION BY unit, goal) AS high
            FROM goal, lrubloom_workload, lrubloom_replays JOIN lrubloom_policies USING (policy)
            WHERE rate <= min(hit_rate, max_hit_rate) AND (policy = 'lru' OR goal = 'least_room'))
    SELECT unit, goal, rate, unit = 'entries' AND goal <> 'least_room' AND ttl IS NULL,
           json_group_array(policy),
           (SELECT coalesce(max(l.capacity), 0) FROM lrubloom_ladder AS l
            WHERE l.unit = success.unit AND l.capacity < high), high
    FROM success, lrubloom_options WHERE capacity = high GROUP BY unit, goal;

    UPDATE lrubloom_searches SET (low, high) = (
        SELECT min(capacity) - 1, min(capacity) FROM lrubloom_curve WHERE hit_rate >= rate)
    WHERE is_exact;

    INSERT INTO lrubloom_replays
    SELECT unit, capacity, 'lru', hits, hit_rate
    FROM lrubloom_searches JOIN lrubloom_curve ON capacity = high WHERE is_exact;

    -- No policy is of interest where it needs more than LRU is now known to.
    UPDATE lrubloom_searches SET high = min(lrubloom_searches.high, lru.high)
    FROM (SELECT high FROM lrubloom_searches WHERE goal = 'target' AND is_exact) AS lru
    WHERE unit = 'entries' AND goal = 'least_room';

    -- Enough rounds for any capacity. Those after the last probe do nothing.
    INSERT INTO lrubloom_steps SELECT 'bisect' FROM generate_series(1, 64);

    -- LRU's own search may have ended a little lower than the one among all policies.
    INSERT INTO lrubloom_sizes
    SELECT unit, answers, policy, capacity, room, hits, hit_rate, is_exact AND goal = answers, low
    FROM (SELECT *, row_number() OVER (PARTITION BY unit, answers ORDER BY high, rank) AS place
          FROM (SELECT goal AS answers, * FROM lrubloom_searches
                UNION ALL
                SELECT 'least_room', * FROM lrubloom_searches WHERE goal = 'target')
          JOIN lrubloom_replays USING (unit) JOIN lrubloom_policies USING (policy)
          WHERE capacity = high AND hit_rate >= rate
                AND policy IN (SELECT value FROM json_each(contenders)))
    WHERE place = 1;
END;
