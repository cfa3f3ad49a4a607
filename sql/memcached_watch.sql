-- Reads a saved `watch` stream of memcached into the temporary table `watch`:
--
--   .parameter set @log "'watch.log'"
--   .read sql/memcached_watch.sql
--   SELECT * FROM lru_replay('{"from": "watch"}', '64MiB', '{"server": "memcached"}');
--
-- Any function also takes the file itself, as 'file:watch.log'.

CREATE TEMP TABLE watch AS
SELECT key, time,
       iif(op = 'get' AND max(size) OVER (PARTITION BY key) IS NULL, 'pass', op) AS op, -- never stored
       size, ttl
FROM trace_rows(json_object('file', @log, 'format', 'watch'))
ORDER BY rowid;
