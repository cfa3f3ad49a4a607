-- Given the members: the database calls that a Bloom filter of them saves, in front of an LRU cache
-- sized for the target, or else for the plateau.

DROP TABLE IF EXISTS temp.lrubloom_bloom;
CREATE TEMP TABLE lrubloom_bloom(
    members INTEGER, target_fpr REAL DEFAULT 0.01, m INTEGER, k INTEGER, cache_entries INTEGER,
    calls_without INTEGER, calls_with INTEGER, is_any_member_requested INTEGER,
    filter BLOB, packed_members BLOB,
    bytes INTEGER AS ((m + 7) / 8),
    calls_saved INTEGER AS (calls_without - calls_with),
    pays INTEGER AS (20 * calls_saved >= calls_without));

CREATE TEMP TRIGGER lrubloom_bloom_step AFTER INSERT ON lrubloom_steps
WHEN new.step = 'bloom' AND (SELECT members FROM lrubloom_options) NOT NULL
BEGIN
    INSERT INTO lrubloom_bloom(packed_members, cache_entries)
    SELECT trace_pack(n, key),
           coalesce((SELECT capacity FROM lrubloom_sizes
                     WHERE unit = 'entries' AND goal IN ('target', 'plateau')
                     ORDER BY goal = 'plateau'), 0)
    FROM lru_events((SELECT members FROM lrubloom_options), 0);

    UPDATE lrubloom_bloom
    SET members = (SELECT distinct_keys FROM lrubloom.trace_stats(packed_members)),
        filter = (SELECT bloom_build(key, target_fpr) FROM lru_events(packed_members, 0));

    SELECT lrubloom_error('the members have no keys, so no filter can be sized')
    FROM lrubloom_bloom WHERE members = 0;

    UPDATE lrubloom_bloom SET m = bloom_info(filter) ->> 'm', k = bloom_info(filter) ->> 'k';

    UPDATE lrubloom_bloom SET (calls_without, calls_with, is_any_member_requested) = (
        SELECT db_calls_lru_only, db_calls_with_bloom, db_calls_with_bloom > db_calls_false_positive
        FROM pipeline_sim(packed_members, (SELECT trace FROM lrubloom_trace), lrubloom_bloom.m,
                          lrubloom_bloom.k, cache_entries, 'lru', 'xxh3'));

    -- pipeline_sim takes no ttl, so with one the same two caches are replayed here.
    UPDATE lrubloom_bloom SET (calls_without, calls_with) = (
        WITH passed(trace) AS (
            SELECT trace_pack(n, key, NULL, time)
            FROM lru_events((SELECT trace FROM lrubloom_trace), 0)
            WHERE bloom_contains(bloom_load('SELECT filter FROM temp.lrubloom_bloom'), key))
        SELECT (SELECT misses FROM lru_replay(whole.trace, cache_entries, 'lru', 0, o.ttl)),
               (SELECT misses FROM lru_replay(passed.trace, cache_entries, 'lru', 0, o.ttl))
        FROM lrubloom_options AS o, lrubloom_trace AS whole, passed)
    WHERE (SELECT ttl FROM lrubloom_options) NOT NULL;
END;
