-- The database calls that the requests cause through a cache, without and with the filter.

WITH shape AS MATERIALIZED (
    SELECT json ->> 'm' AS bits, json ->> 'k' AS hashes, params ->> 'pipeline_capacity' AS entries
    FROM temp.lab_run, temp.lab_reports WHERE file = 'sizing.json')
INSERT INTO temp.lab_reports(file, json)
SELECT 'pipeline.json', json_object(
    'requests', requests,
    'db_calls_lru_only', db_calls_lru_only,
    'db_calls_with_bloom', db_calls_with_bloom,
    'db_calls_saved', db_calls_saved,
    'db_calls_false_positive', db_calls_false_positive)
FROM shape CROSS JOIN pipeline_sim('temp.lab_members', 'temp.lab_requests', bits, hashes, entries);
