-- An empty list of files. Insert each one's path and text, then read sql/output/write.sql.

DROP TABLE IF EXISTS temp.lrubloom_output;
CREATE TEMP TABLE lrubloom_output(path TEXT NOT NULL, text TEXT NOT NULL, is_written INTEGER);
