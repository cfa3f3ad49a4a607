DELETE FROM c;
INSERT INTO c(key, value) SELECT key, time FROM t;
UPDATE c SET value = 'x' WHERE key = 7;
SELECT lru_get('c', 1.5);
SELECT * FROM c;

DELETE FROM c;
SELECT lru_put('c', 42, 'x'), lru_put('c', 'a', 1), lru_put('c', 'b', x'00');
SELECT * FROM c WHERE key IN (42.0, 'a', x'61', '1.5') AND key <> 'b' AND key IS 42;
INSERT OR IGNORE INTO c VALUES ('a', 2);
UPDATE OR REPLACE c SET key = 'b' WHERE key = 'a';
SELECT lru_delete('c', key), (SELECT count(*) FROM c AS later WHERE later.key > c.key) FROM c;
SELECT entries, bytes FROM lru_cache_stats('c');

-- fails
DELETE FROM c;
INSERT INTO c VALUES ('a', 1), ('b', 2);
UPDATE c SET key = 'b' WHERE key = 'a';

DROP TABLE IF EXISTS d;
DROP TABLE IF EXISTS e;
CREATE VIRTUAL TABLE temp.d USING lru_cache('40B', s3fifo, ttl=1e6);
INSERT INTO d SELECT key, n FROM trace_zipf(30, 9);
INSERT INTO d VALUES (1, 'one');
ALTER TABLE d RENAME TO e;
SELECT lru_get('e', 1);
