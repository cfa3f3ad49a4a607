-- The answers in plain words, in the order in which both the screen and the page give them.

DROP TABLE IF EXISTS temp.lrubloom_findings;
CREATE TEMP TABLE lrubloom_findings(n INTEGER PRIMARY KEY, topic TEXT, text TEXT NOT NULL);

CREATE TEMP TRIGGER lrubloom_words_step AFTER INSERT ON lrubloom_steps WHEN new.step = 'words'
BEGIN
    INSERT INTO lrubloom_findings(topic, text)
    SELECT 'Workload',
           format('%,d %s to %,d %s (%s); %.1f%% of keys are seen only once. ',
                  accesses, iif(accesses = 1, 'access', 'accesses'),
                  distinct_keys, iif(distinct_keys = 1, 'key', 'keys'),
                  iif(distinct_bytes IS NULL, 'no sizes', format('%,d bytes', distinct_bytes)),
                  100.0 * one_hit_keys / distinct_keys)
           || iif(distinct_keys <= 10, 'There are too few keys to measure skew. ',
                  format('Skew is %s: the 10 busiest draw %.3g%% of accesses, %s times their even '
                         || 'share. ', skew, 100 * top10_share,
                         iif(top10_ratio < 10, format('%.1f', top10_ratio),
                             format('%,d', round(top10_ratio)))))
           || format('The best hit rate any cache could reach%s is %.2f%%.',
                     iif(ttl IS NULL, '', format(' with a TTL of %.15g s', ttl)),
                     -- Rounded down, so that a target out of reach never seems to be met.
                     10000 * max_hits / accesses / 100.0)
    FROM lrubloom_options, lrubloom_workload;

    INSERT INTO lrubloom_findings(topic, text)
    SELECT 'Size', CASE
        WHEN accesses = distinct_keys THEN
            format('A %.12g%% hit rate cannot be reached, and no cache helps: no key is requested '
                   || 'twice.', 100 * target)
        WHEN max_hits = 0 THEN
            format('A %.12g%% hit rate cannot be reached, and no cache helps: every entry expires '
                   || 'before its next request.', 100 * target)
        ELSE
            format('A %.12g%% hit rate cannot be reached at any size: %.3g%% of accesses are a '
                   || 'key''s first%s.', 100 * target, 100.0 * distinct_keys / accesses,
                   iif(max_hits = accesses - distinct_keys, '',
                       format(', and %.3g%% find it expired',
                              100.0 * (accesses - distinct_keys - max_hits) / accesses)))
        END
    FROM lrubloom_options, lrubloom_workload WHERE target > max_hit_rate;

    INSERT INTO lrubloom_findings(topic, text)
    SELECT 'Size', CASE e.goal
        WHEN 'target' THEN
            format('For a %.12g%% hit rate LRU needs %s%s.', 100 * target, e.room, CASE
                WHEN NOT e.is_exact THEN coalesce(' or ' || b.room, '') || ' (searched to 1%)'
                ELSE ' (exact)' || coalesce(' or ' || b.room || ' (searched to 1%)', '') END)
        WHEN 'least_room' THEN
            iif(e.policy = 'lru' AND coalesce(b.policy, 'lru') = 'lru',
                'No other policy was found to need less.',
                format('The least room is with %s: %s%s (searched to 1%%).', e.policy, e.room,
                       coalesce(iif(b.policy = e.policy, ' or ', ', or with ' || b.policy || ' ')
                                || b.room, '')))
        ELSE
            format('More stops paying at %s%s, where LRU has 99%% of the hits that unlimited room '
                   || 'gives.', e.room, coalesce(' or ' || b.room, ''))
        END
    FROM lrubloom_options, lrubloom_sizes AS e
    LEFT JOIN lrubloom_sizes AS b ON b.goal = e.goal AND b.unit = 'bytes'
    WHERE e.unit = 'entries' ORDER BY e.goal <> 'target', e.goal;

    INSERT INTO lrubloom_findings(topic, text)
    WITH winner(unit, policy, room, share_saved, points_behind) AS (
        SELECT unit, policy, l.room, max(1.0 * (hits - lru_hits) / (accesses - lru_hits)),
               100.0 * (optimal_hits - hits) / accesses
        FROM lrubloom_standings JOIN lrubloom_replays USING (unit, policy)
        JOIN lrubloom_ladder AS l USING (unit, capacity)
        WHERE place = 1 GROUP BY unit)
    SELECT 'Policy',
           iif(e.policy = 'lru', 'Overall, no policy beats LRU.',
               format('Overall, %s is best. It gains most at %s: %.3g%% fewer misses than LRU, '
                      || 'and %.1f points %s optimal.', e.policy, e.room, 100 * e.share_saved,
                      abs(e.points_behind), iif(e.points_behind < 0, 'above', 'below')))
           || iif(b.policy <> e.policy, ' In bytes, ' || b.policy || ' is best.', '')
    FROM winner AS e LEFT JOIN winner AS b ON b.unit = 'bytes' WHERE e.unit = 'entries';

    INSERT INTO lrubloom_findings(topic, text)
    SELECT 'Bloom',
           format('A filter %s: for %,d bytes it saves %s of the %,d database calls%s made '
                  || 'with %s.', iif(pays, 'pays', 'does not pay'), bytes,
                  iif(calls_saved > 0, format('%,d', calls_saved), 'none'), calls_without,
                  iif(calls_saved > 0, format(' (%.3g%%%s)', 100.0 * calls_saved / calls_without,
                                              iif(pays, '', ', under 5%')), ''),
                  iif(cache_entries > 0, format('an LRU cache of %,d %s', cache_entries,
                                                iif(cache_entries = 1, 'entry', 'entries')),
                      'no cache'))
    FROM lrubloom_bloom;

    INSERT INTO lrubloom_findings(topic, text)
    SELECT 'Warning', 'No requested key is a member. Check that both spell their keys alike.'
    FROM lrubloom_bloom WHERE NOT is_any_member_requested
    UNION ALL
    SELECT 'Warning', format('Nothing is given in bytes, as access %,d has no usable size (%,d in '
                             || 'all). A size is a whole number from 0 up.', n, count)
    FROM lrubloom_gaps
    UNION ALL
    -- As Unix seconds, 1e11 is in the year 5138.
    SELECT 'Warning', format('Times such as %s were taken for seconds. If they are milliseconds or '
                             || 'finer, give the TTL in that unit too.', last)
    FROM lrubloom_period WHERE last >= 1e11;
END;
