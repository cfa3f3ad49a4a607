-- The parameters, checked. They are copied into a table because a trigger cannot read them.

DROP TABLE IF EXISTS temp.lrubloom_options;
CREATE TEMP TABLE lrubloom_options AS
SELECT @source AS source,
       iif(CAST(@source AS TEXT) GLOB 'file:*', substr(@source, 6), NULL) AS path,
       @key AS key_column, @size AS size_column, @time AS time_column, @format AS format,
       @ttl AS ttl, coalesce(@target, 0.9) AS target, @members AS members,
       coalesce(@out, 'build/advice') AS out;

CREATE TEMP TRIGGER lrubloom_options_step AFTER INSERT ON lrubloom_steps WHEN new.step = 'options'
BEGIN
    SELECT lrubloom_error(fault)
    FROM (SELECT CASE
            WHEN source IS NULL THEN
                'name the trace first, as in .parameter set @source "''requests''"'
            -- The shell evaluates a parameter, so a folder called 2024-01-05 arrives as 2018.
            WHEN typeof(out) <> 'text' OR out = '' THEN
                format('@out must be a folder''s name, not %s; write .parameter set @out '
                       || '"''name''"', quote(out))
            WHEN path IS NULL
                 AND coalesce(key_column, size_column, time_column, format) NOT NULL THEN
                '@key, @size, @time and @format are for files; unset them, and name the columns in '
                || 'a @source such as ''SELECT url AS key FROM log ORDER BY rowid'''
            WHEN CAST('a' AS BLOB) <> x'61' THEN
                'the shell writes UTF-8 files only from a UTF-8 database; open another'
          END AS fault FROM lrubloom_options)
    WHERE fault NOT NULL;

    -- Text equals its own cast only if all of it is a number.
    UPDATE lrubloom_options SET target = (
        SELECT iif(CAST(digits AS REAL) = digits AND rate > 0 AND rate <= 1, rate, lrubloom_error(
            'the target must be a hit rate above 0 and at most 1, such as 0.9 or 90%, not '
            || quote(target)))
        FROM (SELECT digits, round_half_even(CAST(digits AS REAL) / scale, 12) AS rate
              FROM (SELECT substr(target, 1, length(target) - (target GLOB '*%')) AS digits,
                           iif(target GLOB '*%', 100, 1) AS scale)));

    UPDATE lrubloom_options SET ttl = (
        SELECT iif(CAST(digits AS REAL) = digits AND seconds BETWEEN 0 AND 1e18, seconds,
                   lrubloom_error('the ttl must be seconds from 0 up, or a duration such as 90s, '
                                  || '5m, 2h or 1d, not ' || quote(ttl)))
        FROM (SELECT digits, digits * scale AS seconds
              FROM (SELECT substr(ttl, 1, length(ttl) - (ttl GLOB '*[smhd]')) AS digits,
                           CASE substr(ttl, -1) WHEN 'm' THEN 60 WHEN 'h' THEN 3600
                                                WHEN 'd' THEN 86400 ELSE 1 END AS scale)))
    WHERE ttl NOT NULL;
END;
