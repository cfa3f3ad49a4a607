-- Reads the output of memcached's `watch fetchers mutations` into the temporary table `watch`:
--
--   .parameter set @log "'watch.log'"
--   .read sql/memcached_watch.sql
--   SELECT * FROM lru_replay('{"from": "watch"}', '64MiB', '{"server": "memcached"}');
--
-- A line is of pairs, with the key percent-encoded, so it can be rewritten as a JSON object:
--
--   ts=1798319244.162771 gid=4 type=item_store key=a status=stored cmd=set ttl=30 cfd=23 size=50

-- Where a watcher fell behind, the server writes skipped=N in place of N lines.
CREATE TEMP TABLE watch_gaps(lines CONSTRAINT "memcached skipped lines of this capture" CHECK (0));
INSERT INTO watch_gaps
SELECT key FROM trace_file(@log, NULL, NULL, NULL, 'lines') WHERE key GLOB 'skipped=*';
DROP TABLE watch_gaps;

CREATE TEMP TABLE watch AS
WITH lines AS MATERIALIZED (
    SELECT '{"' || replace(replace(key, '=', '":"'), ' ', '","') || '"}' AS line
    FROM trace_file(@log, NULL, NULL, NULL, 'lines')
    WHERE key GLOB 'ts=* type=item_* size=[0-9]*'
), events AS (
    SELECT CAST(line ->> 'gid' AS INTEGER) AS gid, line ->> 'ts' AS ts, line ->> 'type' AS type,
           line ->> 'key' AS key, line ->> 'status' AS status,
           CAST(line ->> 'size' AS INTEGER) AS size, CAST(line ->> 'ttl' AS INTEGER) AS ttl
    FROM lines
), by_key AS (
    -- The server logs a lookup of its own just before each store, or just after one that fails.
    SELECT *,
           ifnull(lead(status) OVER same_key IN ('stored', 'not_stored', 'exists'), 0)
               OR ifnull(lag(status) OVER same_key IN ('too_large', 'no_memory'), 0) AS is_own,
           lag(status, 2) OVER same_key AS last_read,
           max(status = 'too_large') OVER (PARTITION BY key) AS is_too_large
    FROM events
    WINDOW same_key AS (PARTITION BY key ORDER BY gid)
)
SELECT replace(key, '%3A', ':') AS key,
       -- The microseconds have no leading zeros in 1.6.18.
       CAST(ts AS INTEGER) + substr(ts, instr(ts, '.') + 1) / 1e6 AS time,
       CASE WHEN type = 'item_get' THEN iif(is_too_large, 'pass', 'get')
            WHEN last_read IN ('not_found', 'expired', 'flushed') THEN 'fill'
            ELSE 'set' END AS op,
       size, ttl
FROM by_key
WHERE iif(type = 'item_get', NOT is_own, status = 'stored')
ORDER BY gid;
