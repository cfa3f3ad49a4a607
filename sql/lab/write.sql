-- Writes all the reports or none, and prints them.
--
-- writefile() fails silently, and may not even notice a full disk, so each file is read back.
-- Existing files go first, since they can be put back and a new one cannot be removed.

INSERT INTO temp.lab_writes(path, bytes, earlier_bytes)
SELECT out || '/' || file, CAST(json || char(10) AS BLOB), readfile(out || '/' || file)
FROM temp.lab_run, temp.lab_reports;

UPDATE temp.lab_writes SET is_written = iif(writefile(path, bytes), readfile(path) IS bytes, false)
FROM temp.lab_run WHERE earlier_bytes NOT NULL;

UPDATE temp.lab_writes SET is_written = iif(writefile(path, bytes), readfile(path) IS bytes, false)
FROM temp.lab_run
WHERE earlier_bytes IS NULL AND NOT EXISTS (SELECT 1 FROM temp.lab_writes WHERE NOT is_written);

UPDATE temp.lab_writes SET earlier_bytes = iif(writefile(path, earlier_bytes), NULL, earlier_bytes)
FROM temp.lab_run
WHERE earlier_bytes NOT NULL AND EXISTS (SELECT 1 FROM temp.lab_writes WHERE NOT is_written);

SELECT file, json FROM temp.lab_run, temp.lab_reports
WHERE CASE
    WHEN NOT EXISTS (SELECT 1 FROM temp.lab_writes) THEN
        lrubloom_error('cannot write to ' || out || '; check that no folder has a report''s name')
    ELSE (SELECT lrubloom_error('cannot write ' || path || '; check its folder, its permissions '
                                || 'and the free space')
          FROM temp.lab_writes WHERE NOT is_written)
    END IS NULL
ORDER BY lab_reports.rowid;
