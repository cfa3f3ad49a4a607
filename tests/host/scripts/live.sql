DELETE FROM c;
INSERT INTO c(key, value) SELECT key, time FROM t;
UPDATE c SET value = 'x' WHERE key = 7;
SELECT lru_get('c', 1.5);
SELECT * FROM c;

DROP TABLE IF EXISTS d;
DROP TABLE IF EXISTS e;
CREATE VIRTUAL TABLE temp.d USING lru_cache(2, fifo);
INSERT INTO d VALUES (1, 'one');
ALTER TABLE d RENAME TO e;
SELECT lru_get('e', 1);
