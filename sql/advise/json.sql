-- advice.json. Its fields are listed in docs/advise.md, and can never change.

CREATE TEMP TRIGGER lrubloom_json_step AFTER INSERT ON lrubloom_steps WHEN new.step = 'json'
BEGIN
    INSERT INTO lrubloom_output(path, text)
    WITH
        size(unit, goal, json) AS (
            SELECT unit, goal, json_object(
                'policy', policy, 'capacity', capacity, 'hits', hits,
                'hit_rate', round_half_even(hit_rate, 6),
                'is_exact', json(iif(is_exact, 'true', 'false')), 'falls_short_at', falls_short_at)
            FROM lrubloom_sizes),
        rung(unit, capacity, json) AS (
            SELECT unit, capacity, json_object(
                'capacity', capacity, 'best_policy', best_policy, 'misses_saved', misses_saved,
                'misses_over_optimal', misses_over_optimal,
                'hits', (SELECT json_group_object(policy, hits)
                         FROM (SELECT policy, hits FROM lrubloom_replays AS r
                               WHERE (r.unit, r.capacity) = (l.unit, l.capacity) ORDER BY policy)))
            FROM lrubloom_ladder AS l),
        answer(unit, json) AS (
            SELECT value, json_object(
                'target', json((SELECT json FROM size WHERE (unit, goal) = (value, 'target'))),
                'least_room', json((SELECT json FROM size
                                    WHERE (unit, goal) = (value, 'least_room'))),
                'plateau', json((SELECT json FROM size WHERE (unit, goal) = (value, 'plateau'))),
                'best_policy', (SELECT policy FROM lrubloom_standings
                                WHERE (unit, place) = (value, 1)),
                'comparison', (SELECT json_group_array(json(json))
                               FROM (SELECT json FROM rung WHERE unit = value ORDER BY capacity)))
            FROM (SELECT 'entries' AS value
                  UNION ALL
                  SELECT 'bytes' FROM lrubloom_workload WHERE distinct_bytes NOT NULL))
    SELECT out || '/advice.json', json_object(
        'source', iif(typeof(source) = 'blob', NULL, source),
        'ttl_seconds', ttl,
        'target_hit_rate', target,
        'is_target_reachable', json(iif(target <= max_hit_rate, 'true', 'false')),
        'workload', json_object(
            'accesses', accesses, 'distinct_keys', distinct_keys, 'distinct_bytes', distinct_bytes,
            'one_hit_keys', one_hit_keys, 'top10_share', round_half_even(top10_share, 6),
            'skew', iif(distinct_keys > 10, skew, NULL),
            'max_hits', max_hits, 'max_hit_rate', round_half_even(max_hit_rate, 6)),
        'entries', json((SELECT json FROM answer WHERE unit = 'entries')),
        'bytes', json((SELECT json FROM answer WHERE unit = 'bytes')),
        'bloom', json((SELECT json_object(
            'members', b.members, 'target_fpr', target_fpr, 'scheme', 'xxh3', 'm', m, 'k', k,
            'bytes', bytes, 'cache_entries', cache_entries, 'db_calls_lru_only', calls_without,
            'db_calls_with_bloom', calls_with, 'db_calls_saved', calls_saved,
            'pays', json(iif(pays, 'true', 'false'))) FROM lrubloom_bloom AS b)),
        'warnings', (SELECT json_group_array(text)
                     FROM (SELECT text FROM lrubloom_findings WHERE topic = 'Warning' ORDER BY n)))
    FROM lrubloom_options, lrubloom_workload;
END;
