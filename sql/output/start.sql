-- An empty list of files. Insert each one's path and text, then read sql/output/write.sql.

DROP TABLE IF EXISTS temp.lrubloom_output;
CREATE TEMP TABLE lrubloom_output(
    path TEXT NOT NULL, text TEXT NOT NULL, bytes BLOB AS (CAST(text || char(10) AS BLOB)),
    earlier_bytes BLOB, state TEXT DEFAULT 'listed');
