-- What scripts/report runs: report.sql, with a line on each report in place of its JSON.

.bail off
.output /dev/null
.read sql/report.sql
.output

-- As in report.sql, an empty lab_run means that there is nothing more to do.
DELETE FROM temp.lab_run WHERE NOT EXISTS (SELECT 1 FROM temp.lrubloom_output);

SELECT format('%-9s ', replace(replace(file, '.json', ''), '_stats', '')) || CASE file
    WHEN 'trace_stats.json' THEN
        format('%,d accesses to %,d keys', json ->> 'accesses', json ->> 'distinct')
    WHEN 'hits.json' THEN
        coalesce((SELECT format('LRU hits %.1f%% and FIFO %.1f%% at the largest capacity, %,d',
                                100 * (r.json -> 'lru_hit_rate' ->> key),
                                100 * (r.json -> 'fifo_hit_rate' ->> key), value)
                  FROM json_each(r.json, '$.capacities') ORDER BY value DESC), 'no capacities')
    WHEN 'scan.json' THEN
        format('%,d of %,d resident hot keys survive; then %,d misses, against %,d without it',
               json ->> 'hot_resident_after_scan', json ->> 'hot_resident_before_scan',
               json ->> 'phase3_misses', json ->> 'phase3_misses_without_scan')
    WHEN 'sizing.json' THEN
        format('%,d bits and %d hashes for %,d keys', json ->> 'm', json ->> 'k', json ->> 'n')
    WHEN 'bloom.json' THEN
        format('%,d false positives in %,d queries for non-members',
               json ->> 'false_positives', json ->> 'true_negatives')
    WHEN 'pipeline.json' THEN
        format('the filter saves %,d of %,d database calls',
               json ->> 'db_calls_saved', json ->> 'db_calls_lru_only')
    WHEN 'hll.json' THEN
        format('HyperLogLog estimates the trace''s %,d keys as %,d',
               json ->> '$.trace.exact', json ->> '$.trace.estimated')
    END
FROM temp.lab_run, temp.lab_reports AS r ORDER BY r.rowid;

SELECT 'The reports are in ' || out FROM temp.lab_run;
