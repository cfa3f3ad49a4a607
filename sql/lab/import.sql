-- Checks the seven files and imports them. Leaves a row in lab_run only if all went well.

-- On a user's table of this name, the unknown column makes this fail rather than delete.
DELETE FROM temp.lab_run WHERE is_imported NOT NULL;

WITH
    folder(name, path) AS (VALUES ('@fixtures', coalesce(@fixtures, 'tests/fixtures/lab/fixtures')),
                                  ('@out', coalesce(@out, 'build/report'))),
    obstacle(message) AS (
        -- The shell evaluates a parameter, so a folder called 2024-01-05 arrives as 2018.
        SELECT format('%s must be a folder''s name, not %s; write .parameter set %s "''name''"',
                      name, quote(path), name)
        FROM folder WHERE typeof(path) <> 'text' OR path = ''
        UNION ALL
        SELECT format('temp.%s is yours, but the reports need that name; rename it', name)
        FROM sqlite_temp_schema
        WHERE lower(name) IN ('lab_run', 'lab_trace', 'lab_scan', 'lab_members', 'lab_queries',
                              'lab_requests', 'lab_hot_keys', 'lab_reports')
              AND sql NOT LIKE '%/* lrubloom */%'
        UNION ALL
        SELECT 'the shell reads and writes UTF-8 files only from a UTF-8 database; open another'
        WHERE CAST('a' AS BLOB) <> x'61')
INSERT INTO temp.lab_run(fixtures, out, is_imported)
SELECT (SELECT path FROM folder WHERE name = '@fixtures'),
       (SELECT path FROM folder WHERE name = '@out'), false
WHERE (SELECT lrubloom_error(message) FROM obstacle) IS NULL;

-- A trigger makes the import one statement, which happens whole or not at all.
DROP TRIGGER IF EXISTS temp.lrubloom_import;
CREATE TEMP TRIGGER lrubloom_import AFTER UPDATE OF is_imported ON temp.lab_run
BEGIN
    WITH field(file, json, name) AS (VALUES
        ('params.json', new.params, 'capacities'),
        ('params.json', new.params, 'target_fpr'),
        ('params.json', new.params, 'pipeline_capacity'),
        ('scan_meta.json', new.scan_meta, 'capacity'),
        ('scan_meta.json', new.scan_meta, 'phase1_len'),
        ('scan_meta.json', new.scan_meta, 'scan_len'),
        ('scan_meta.json', new.scan_meta, 'phase3_len'),
        ('scan_meta.json', new.scan_meta, 'hot_keys'))
    SELECT lrubloom_error(new.fixtures || '/' || file || ' ' || fault)
    FROM (SELECT file, CASE
            WHEN json IS NULL THEN 'is missing or cannot be read'
            WHEN NOT json_valid(json) THEN 'is malformed: it must be strict JSON, in UTF-8'
            WHEN json -> name IS NULL THEN 'is missing the field ' || name
            WHEN (SELECT count(*) FROM json_each(field.json) WHERE key = name) > 1
                THEN 'has the field ' || name || ' more than once'
            WHEN name IN ('capacities', 'hot_keys') AND json_type(json -> name) <> 'array'
                THEN 'must have an array for ' || name || ', not ' || (json -> name)
          END AS fault FROM field)
    WHERE fault NOT NULL;

    WITH setting(file, name, type, value) AS (
        SELECT 'params.json', key, type, value FROM json_each(new.params)
        WHERE key IN ('target_fpr', 'pipeline_capacity')
        UNION ALL
        SELECT 'params.json', 'capacities', type, value FROM json_each(new.params, '$.capacities')
        UNION ALL
        SELECT 'scan_meta.json', key, type, value FROM json_each(new.scan_meta)
        WHERE key IN ('capacity', 'phase1_len', 'scan_len', 'phase3_len')
        UNION ALL
        SELECT 'scan_meta.json', 'hot_keys', type, value FROM json_each(new.scan_meta, '$.hot_keys'))
    SELECT lrubloom_error(format('%s/%s: %s must hold %s, not %s', new.fixtures, file, name, rule,
                                 iif(type IN ('integer', 'real', 'text'), json_quote(value), type)))
    FROM (SELECT *, CASE name
            WHEN 'hot_keys' THEN
                iif(type IN ('integer', 'real', 'text'), NULL, 'strings or numbers')
            WHEN 'target_fpr' THEN
                iif(type = 'real' AND value > 0 AND value < 1, NULL, 'a number above 0 and below 1')
            ELSE
                iif(type IN ('integer', 'real') AND value >= 0 AND value = CAST(value AS INTEGER),
                    NULL, 'a whole number from 0 up')
          END AS rule FROM setting)
    WHERE rule NOT NULL;

    DELETE FROM lab_trace;
    DELETE FROM lab_scan;
    DELETE FROM lab_members;
    DELETE FROM lab_queries;
    DELETE FROM lab_requests;
    DELETE FROM lab_hot_keys;
    DELETE FROM lab_reports;

    -- The shell's .import would cut keys at bars, drop their quotes, and keep blank lines.
    INSERT INTO lab_trace SELECT n, key FROM trace_file(new.fixtures || '/trace.txt');
    INSERT INTO lab_scan SELECT n, key FROM trace_file(new.fixtures || '/scan.txt');
    INSERT INTO lab_members SELECT n, key FROM trace_file(new.fixtures || '/members.txt');
    INSERT INTO lab_queries SELECT n, key FROM trace_file(new.fixtures || '/queries.txt');
    INSERT INTO lab_requests SELECT n, key FROM trace_file(new.fixtures || '/requests.txt');
    INSERT INTO lab_hot_keys SELECT key + 1, value FROM json_each(new.scan_meta, '$.hot_keys');

    SELECT lrubloom_error(format(
        '%s/scan_meta.json: phase1_len, scan_len and phase3_len add up to %d, but scan.txt has %d keys',
        new.fixtures, phases, keys))
    FROM (SELECT (new.scan_meta ->> 'phase1_len') + (new.scan_meta ->> 'scan_len')
                     + (new.scan_meta ->> 'phase3_len') AS phases,
                 (SELECT count(*) FROM lab_scan) AS keys)
    WHERE phases <> keys;

    SELECT lrubloom_error(new.fixtures || '/members.txt has no keys, so no filter can be sized')
    WHERE NOT EXISTS (SELECT 1 FROM lab_members);
END;

-- U+FEFF is a byte-order mark.
UPDATE temp.lab_run
SET params = ltrim(readfile(fixtures || '/params.json'), char(0xfeff)),
    scan_meta = ltrim(readfile(fixtures || '/scan_meta.json'), char(0xfeff)),
    is_imported = true;

-- Left in place, it would follow a table that the user renames in order to keep it.
DROP TRIGGER temp.lrubloom_import;
DELETE FROM temp.lab_run WHERE NOT is_imported;
