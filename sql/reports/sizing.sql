-- The filter's shape, for the lines of members.txt and the target rate.
--
-- The rate travels as the text that params.json has: SQLite would read and print it differently
-- from one version to the next.

INSERT INTO temp.lab_reports(file, json)
SELECT 'sizing.json', json_object(
    'n', n,
    'p', params -> 'target_fpr',
    'm', m,
    'k', k,
    'bits_per_key', bits_per_key,
    'expected_fpr', expected_fpr)
FROM temp.lab_run
CROSS JOIN bloom_sizing((SELECT count(*) FROM temp.lab_members), params -> 'target_fpr');
