-- Advises on a cache for a trace, and writes advice.json and advice.html. From the folder that
-- holds sql/:
--
--   .load build/lrubloom
--   .parameter set @source "'requests'"    -- a table, view, query or file; note both quotes
--   .parameter set @target 0.95            -- optional, like the others in docs/reference/advise.md
--   .read sql/advise.sql
--
-- The shell may carry on after an error, so each step works on the row that the last one left.
-- Everything made here is temporary and has a name that begins with lrubloom_.

DROP TABLE IF EXISTS temp.lrubloom_options;
DROP TABLE IF EXISTS temp.lrubloom_trace;
DROP TABLE IF EXISTS temp.lrubloom_advice;
CREATE TEMP TABLE lrubloom_options(source, path, members, out, file_options, options);
CREATE TEMP TABLE lrubloom_trace(accesses INTEGER, sizes INTEGER, times INTEGER, trace BLOB);
CREATE TEMP TABLE lrubloom_advice(advice TEXT);
.read sql/output/start.sql

INSERT INTO temp.lrubloom_options
SELECT @source, path, @members, out,
       (SELECT json_group_object(column1, iif(column2 GLOB '*[^0-9]*', column2, column2 + 0))
        FROM (VALUES ('key', @key), ('size', @size), ('time', @time), ('format', @format))),
       json_object(
           'current', @current, 'policy', @policy, 'show_keys', @show_keys,
           'target', @target, 'ttl', @ttl, 'capacity', @capacity, 'warmup', @warmup,
           'server', @server, 'server_version', @server_version, 'cache_path', @cache_path,
           'evictable', @evictable, 'idle', @idle, 'nodes', @nodes, 'routing', @routing,
           'shield', @shield, 'traffic', @traffic, 'bytes_per_token', @bytes_per_token,
           'memory_price', @memory_price, 'miss_price', @miss_price,
           'missed_gb_price', @missed_gb_price, 'period', @period,
           'members', iif(typeof(@members) = 'blob',
               'SELECT key FROM lru_events((SELECT members FROM temp.lrubloom_options), 0)',
               @members))
FROM (SELECT iif(CAST(@source AS TEXT) GLOB 'file:*', substr(@source, 6), NULL) AS path,
             coalesce(@out, 'build/advice') AS out)
WHERE CASE
    WHEN @source IS NULL THEN
        lrubloom_error('name the trace first, as in .parameter set @source "''requests''"')
    -- The shell evaluates a parameter, so a folder called 2024-01-05 arrives as 2018.
    WHEN typeof(out) <> 'text' OR out = '' THEN
        lrubloom_error(format('@out must be a folder''s name, not %s; write .parameter set @out '
                              || '"''name''"', quote(out)))
    WHEN path IS NULL AND coalesce(@key, @size, @time, @format) NOT NULL THEN
        lrubloom_error('@key, @size, @time and @format are for files; unset them, and name the '
                       || 'columns in a @source such as ''SELECT url AS key FROM log ORDER BY rowid''')
    ELSE true END;

WITH packed(trace) AS MATERIALIZED (
    SELECT trace_load(iif(coalesce(@key, @size, @time, @format) IS NULL, source,
                          json_patch(json_object('file', path), file_options)))
    FROM temp.lrubloom_options)
INSERT INTO temp.lrubloom_trace
SELECT count(n), count(size), count(time), (SELECT trace FROM packed)
FROM packed CROSS JOIN lru_events(packed.trace, 0) HAVING EXISTS (SELECT 1 FROM packed);

-- A file is read again, so that the advice can say what it held. A query or a pipe is read once.
INSERT INTO temp.lrubloom_advice
SELECT iif(iif(path IS NULL, CAST(source AS TEXT) GLOB '{*"file"*' AND source NOT GLOB '*"/dev/*',
               path NOT GLOB '/dev/*' AND (SELECT mode >> 12 <> 1 /* a FIFO */ FROM fsdir(o.path))),
           lru_advise(source, json_patch(options, file_options)),
           json_set(lru_advise(trace, options),
                    '$.source', iif(typeof(source) = 'blob', NULL, source)))
FROM temp.lrubloom_options AS o, temp.lrubloom_trace;

INSERT INTO temp.lrubloom_output(path, text)
SELECT out || '/advice.json', advice FROM temp.lrubloom_options, temp.lrubloom_advice
UNION ALL
SELECT out || '/advice.html', lru_advice_render(advice, 'html')
FROM temp.lrubloom_options, temp.lrubloom_advice;
.read sql/output/write.sql

SELECT lru_advice_render(advice, 'text') || char(10, 10) || 'Wrote advice.html and advice.json in '
       || out AS advice
FROM temp.lrubloom_options, temp.lrubloom_advice WHERE EXISTS (SELECT 1 FROM temp.lrubloom_output);
