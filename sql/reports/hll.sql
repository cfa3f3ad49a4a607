-- HyperLogLog at its default precision: the trace's distinct keys, exact and estimated, then each
-- estimator's answer for the keys 1 to 10, to 100, and so on. Linear counting gives null once
-- no register is zero.

WITH RECURSIVE sizes(n) AS (VALUES (10) UNION ALL SELECT 10 * n FROM sizes WHERE n < 1000000),
sketches AS MATERIALIZED (
    SELECT n, (SELECT hll_build(value) FROM lrubloom.generate_series(1, n)) AS sketch FROM sizes)
INSERT INTO temp.lab_reports(file, json)
SELECT 'hll.json', json_object(
    'precision', hll_info(hll_empty()) ->> 'precision',
    'trace', json_object(
        'exact', (SELECT distinct_keys FROM lrubloom.trace_stats('temp.lab_trace')),
        'estimated', (SELECT approx_count_distinct(key) FROM temp.lab_trace)),
    'estimators', (
        SELECT json_group_array(json_object(
            'distinct', n,
            'best', hll_count(sketch),
            'hyperloglog', hll_count(sketch, 'hyperloglog'),
            'linear', hll_count(sketch, 'linear'),
            'loglog', hll_count(sketch, 'loglog'),
            'bytes', length(sketch)))
        FROM sketches))
FROM temp.lab_run;
