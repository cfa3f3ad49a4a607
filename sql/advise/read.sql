-- Reads the source, once, into a packed trace, and checks the sizes and times that were asked for.

DROP TABLE IF EXISTS temp.lrubloom_trace;
CREATE TEMP TABLE lrubloom_trace(accesses INTEGER, sizes INTEGER, times INTEGER, trace BLOB);

-- With a ttl, the times of the first access and the last.
DROP TABLE IF EXISTS temp.lrubloom_period;
CREATE TEMP TABLE lrubloom_period(first NUMERIC, last NUMERIC);

-- The first access with no usable size, and the first with no usable time, where that matters.
DROP TABLE IF EXISTS temp.lrubloom_gaps;
CREATE TEMP TABLE lrubloom_gaps(field TEXT, is_required INTEGER, n INTEGER, key, count INTEGER);

CREATE TEMP TRIGGER lrubloom_read_step AFTER INSERT ON lrubloom_steps WHEN new.step = 'read'
BEGIN
    -- With no cache, lru_events gives the rows of any source, numbered in their true order.
    INSERT INTO lrubloom_trace
    SELECT count(*), count(size), count(time), trace_pack(n, key, size, time)
    FROM (SELECT n, key, size, time
          FROM lrubloom_options AS o
          CROSS JOIN trace_file(o.path, o.key_column, o.size_column, o.time_column, o.format)
          WHERE o.path NOT NULL
          UNION ALL
          SELECT n, key, size, time FROM lrubloom_options AS o CROSS JOIN lru_events(o.source, 0)
          WHERE o.path IS NULL);

    SELECT lrubloom_error('the trace has no accesses') FROM lrubloom_trace WHERE accesses = 0;

    INSERT INTO lrubloom_gaps
    SELECT 'size', size_column NOT NULL, n, key, accesses - sizes
    FROM lrubloom_options, lrubloom_trace CROSS JOIN lru_events(trace, 0)
    WHERE sizes < accesses AND (sizes > 0 OR size_column NOT NULL) AND size IS NULL
    ORDER BY n LIMIT 1;

    INSERT INTO lrubloom_gaps
    SELECT 'time', true, n, key, accesses - times
    FROM lrubloom_options AS o, lrubloom_trace CROSS JOIN lru_events(trace, 0)
    WHERE times < accesses AND coalesce(o.ttl, time_column) NOT NULL AND time IS NULL
    ORDER BY n LIMIT 1;

    SELECT lrubloom_error('a ttl needs times, but the trace has none; give it a column of seconds, '
                          || 'called time or named by --time')
    FROM lrubloom_options, lrubloom_trace WHERE times = 0 AND ttl NOT NULL AND time_column IS NULL;

    SELECT lrubloom_error(format(
        'access %,d, to the key %s, has no usable %s (%,d in all); it must be %s from 0 up%s',
        n, json_quote(substr(CAST(key AS TEXT), 1, 60)), field, count,
        iif(field = 'size', 'a whole number of bytes', 'a number of seconds'),
        iif(n = 1 AND count = 1 AND path NOT NULL, '. If that is a header, name the columns', '')))
    FROM lrubloom_options, lrubloom_gaps WHERE is_required;

    INSERT INTO lrubloom_period
    SELECT max(time) FILTER (WHERE n = 1), max(time) FILTER (WHERE n = accesses)
    FROM lrubloom_options AS o, lrubloom_trace CROSS JOIN lru_events(trace, 0)
    WHERE o.ttl NOT NULL AND n IN (1, accesses);

    -- In a log that has the newest first, nothing would ever expire.
    SELECT lrubloom_error(format('the trace starts at time %s and ends at %s; for a ttl, put the '
                                 || 'oldest access first', first, last))
    FROM lrubloom_period WHERE last < first;
END;
