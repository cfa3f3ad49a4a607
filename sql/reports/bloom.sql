-- A filter of the members, in the shape of sizing.json, put to the queries.

UPDATE temp.lab_run
SET filter = (SELECT bloom_build(key, json ->> 'm', json ->> 'k')
              FROM temp.lab_reports CROSS JOIN temp.lab_members WHERE file = 'sizing.json')
WHERE EXISTS (SELECT 1 FROM temp.lab_reports WHERE file = 'sizing.json');

WITH
    -- Materialized, or each use of a column would look the key up again.
    probe AS MATERIALIZED (
        SELECT key IN (SELECT key FROM temp.lab_members) AS is_member,
               bloom_contains(bloom_load('SELECT filter FROM temp.lab_run'), key) AS passes
        FROM temp.lab_queries),
    shape AS (SELECT bloom_info(filter) AS info FROM temp.lab_run WHERE filter NOT NULL)
INSERT INTO temp.lab_reports(file, json)
SELECT 'bloom.json', (
    SELECT json_object(
        'm', info ->> 'm',
        'k', info ->> 'k',
        'queries', count(*),
        'true_negatives', count(*) FILTER (WHERE NOT is_member),
        'false_positives', count(*) FILTER (WHERE NOT is_member AND passes),
        'false_negatives', count(*) FILTER (WHERE is_member AND NOT passes),
        'fpr', round_half_even(avg(passes) FILTER (WHERE NOT is_member), 5),
        'bits_set', info ->> 'bits_set')
    FROM probe)
FROM shape;
