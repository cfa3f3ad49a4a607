-- The size and skew of the trace.
--
-- A user's table called trace_stats would hide the function. A schema that has no tables cannot.

INSERT INTO temp.lab_reports(file, json)
SELECT 'trace_stats.json', json_object(
    'accesses', accesses,
    'distinct', distinct_keys,
    'top10_share', round_half_even(top10_share, 4))
FROM temp.lab_run CROSS JOIN lrubloom.trace_stats('temp.lab_trace');
