-- Writes all the files of lrubloom_output, or else none: it then fails, and empties the list.

UPDATE temp.lrubloom_output SET is_written = (
    SELECT lrubloom_write(path, text, (SELECT count(*) FROM temp.lrubloom_output)) > 0
    FROM temp.lrubloom_output);

DELETE FROM temp.lrubloom_output WHERE is_written IS NULL;
