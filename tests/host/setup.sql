-- What every file in scripts/ starts with.
CREATE TABLE t AS SELECT 'k' || key AS key, n % 7 || '' AS size, n / 3.0 AS time
FROM trace_zipf(120, 60);
INSERT INTO t VALUES (1.5, 1, 99), (x'ff', 1, 99), (7, 1, 99);
CREATE VIEW v AS SELECT * FROM t;
CREATE TABLE long AS SELECT key + 0 AS key FROM trace_zipf(35000, 9000);
CREATE TABLE sketches AS SELECT hll_build(key, 8) AS s FROM t GROUP BY size
UNION ALL SELECT hll_build(key, 9) FROM long UNION ALL SELECT hll_build(key, 6) FROM t;
CREATE TABLE filters AS SELECT bloom_build(key, 512, 3) AS f FROM t GROUP BY size;
CREATE VIRTUAL TABLE c USING lru_cache(capacity=20);
SELECT lrubloom_config('threads', 3);
