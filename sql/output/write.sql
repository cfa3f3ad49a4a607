-- Writes all the files of lrubloom_output, or else none: it then fails, and empties the list.
--
-- writefile() fails silently, and may not even notice a full disk, so each file is read back.
-- Existing files go first, since they can be put back and a new one cannot be removed.

UPDATE temp.lrubloom_output SET earlier_bytes = readfile(path), state = 'ready';

UPDATE temp.lrubloom_output
SET state = iif(iif(writefile(path, bytes), readfile(path), NULL) IS bytes, 'written', 'failed')
WHERE state = 'ready' AND earlier_bytes NOT NULL;

UPDATE temp.lrubloom_output
SET state = iif(iif(writefile(path, bytes), readfile(path), NULL) IS bytes, 'written', 'failed')
WHERE state = 'ready' AND 'failed' NOT IN (SELECT state FROM temp.lrubloom_output);

UPDATE temp.lrubloom_output
SET earlier_bytes = iif(writefile(path, earlier_bytes), NULL, earlier_bytes)
WHERE earlier_bytes NOT NULL AND 'failed' IN (SELECT state FROM temp.lrubloom_output);

SELECT 1 FROM temp.lrubloom_output
WHERE CASE state
    WHEN 'listed' THEN
        lrubloom_error('cannot write to ' || rtrim(path, replace(path, '/', ''))
                       || '; check that no folder has a report''s name')
    WHEN 'failed' THEN
        lrubloom_error('cannot write ' || path || '; check its folder, its permissions and the '
                       || 'free space')
    END;

DELETE FROM temp.lrubloom_output
WHERE EXISTS (SELECT 1 FROM temp.lrubloom_output WHERE state <> 'written');
