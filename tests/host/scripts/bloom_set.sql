DROP TABLE IF EXISTS s; CREATE VIRTUAL TABLE s USING bloom_set(fpr=0.001);
INSERT INTO s SELECT key FROM trace_zipf(250, 9999);
SELECT count(*) FROM s WHERE key IN (1, '1', 2, 3, 'x');
SELECT * FROM bloom_set_stats('main.s');

CREATE VIRTUAL TABLE IF NOT EXISTS s USING bloom_set; INSERT OR IGNORE INTO s VALUES ('a'), (1.5);
SELECT key FROM s WHERE key = 'a';

-- fails
CREATE VIRTUAL TABLE IF NOT EXISTS s USING bloom_set; SELECT * FROM s;

-- fails
CREATE VIRTUAL TABLE s USING bloom_set(fpr=2);
