-- What one scan does to the hot keys in an LRU cache.

WITH
    meta(entries, scan_start, scan_end) AS (
        SELECT CAST(scan_meta ->> 'capacity' AS INTEGER), scan_meta ->> 'phase1_len',
               (scan_meta ->> 'phase1_len') + (scan_meta ->> 'scan_len')
        FROM temp.lab_run),
    -- Each hot key once, and as text even if the JSON has it as a number.
    hot AS (SELECT key FROM lru_contents('temp.lab_hot_keys', '100%'))
INSERT INTO temp.lab_reports(file, json)
SELECT 'scan.json', json_object(
    'capacity', entries,
    'hot_resident_before_scan', (
        SELECT count(*) FROM lru_contents('temp.lab_scan', entries, 'lru', scan_start)
        WHERE key IN hot),
    'hot_resident_after_scan', (
        SELECT count(*) FROM lru_contents('temp.lab_scan', entries, 'lru', scan_end)
        WHERE key IN hot),
    'phase3_misses', (SELECT misses FROM lru_replay('temp.lab_scan', entries, 'lru', scan_end)),
    'phase3_misses_without_scan', (
        SELECT misses FROM lru_replay(
            format('SELECT key FROM temp.lab_scan WHERE n <= %d OR n > %d ORDER BY n',
                   scan_start, scan_end),
            entries, 'lru', scan_start)))
FROM meta;
