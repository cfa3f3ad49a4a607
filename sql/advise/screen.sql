-- Prints the advice in 80 columns, if it was written: the findings, then the ladder as a bar chart.

WITH RECURSIVE
    -- Each row takes the words that fit off the front of `rest`. Trimming a piece of all but its
    -- spaces cuts it after the last one.
    wrapped(n, row, topic, line, rest) AS (
        SELECT min(n), 0, topic, NULL, group_concat(text, ' ') || ' '
        FROM (SELECT * FROM temp.lrubloom_findings ORDER BY n) GROUP BY topic
        UNION ALL
        SELECT n, row + 1, topic, rtrim(substr(rest, 1, 71), replace(rest, ' ', '')),
               substr(rest, 1 + length(rtrim(substr(rest, 1, 71), replace(rest, ' ', ''))))
        FROM wrapped WHERE rest <> ''),
    -- A long ladder does without its top rung, where LRU has every hit.
    rung AS (
        SELECT *, round(25.0 * lru_hits / accesses) AS lru_end,
               round(25.0 * best_hits / accesses) AS best_end,
               round(25.0 * optimal_hits / accesses) AS optimal_end
        FROM temp.lrubloom_ladder WHERE unit = 'entries' ORDER BY capacity
        LIMIT (SELECT max(8, count(*) - 1) FROM temp.lrubloom_ladder WHERE unit = 'entries')),
    screen(part, n, row, line) AS (
        SELECT 1, n, row, format('%-9s%s', iif(row = 1, topic, ''), rtrim(line))
        FROM wrapped WHERE row > 0
        UNION ALL
        SELECT 2, 0, key, value FROM json_each(json_array(
            '',
            '            # LRU  + best  . optimal                              misses',
            '   entries 0%          50%        100%    LRU  best policy         saved optimal'))
        WHERE EXISTS (SELECT 1 FROM rung)
        UNION ALL
        SELECT 2, capacity, 0, format('%,10d |%s| %5.1f%%  %-7s %5.1f%% %,10d  %5.1f%%',
            capacity,
            (SELECT group_concat(CASE WHEN value <= lru_end THEN '#' WHEN value <= best_end THEN '+'
                                      WHEN value <= optimal_end THEN '.' ELSE ' ' END, '')
             FROM (SELECT value FROM generate_series(1, 25) ORDER BY value)),
            100.0 * lru_hits / accesses, best_policy, 100.0 * best_hits / accesses, misses_saved,
            100.0 * optimal_hits / accesses)
        FROM rung
        UNION ALL
        SELECT 3, 0, key, value
        FROM temp.lrubloom_options,
             json_each(json_array('', 'Wrote advice.html and advice.json in ' || out)))
SELECT line AS advice FROM screen WHERE EXISTS (SELECT 1 FROM temp.lrubloom_output)
ORDER BY part, n, row;
