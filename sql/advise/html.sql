-- advice.html. Its frame is page.html, a format string. The trace's name is the only text of the
-- user's in it.

CREATE TEMP TRIGGER lrubloom_html_step AFTER INSERT ON lrubloom_steps WHEN new.step = 'html'
BEGIN
    INSERT INTO lrubloom_output(path, text)
    WITH
        -- A file's folders are left out, as the page may be sent on.
        title(html) AS (
            SELECT replace(replace(replace(name, '&', '&amp;'), '<', '&lt;'), '>', '&gt;')
            FROM (SELECT CASE
                    WHEN path NOT NULL THEN
                        substr(path, 1 + length(rtrim(path, replace(path, '/', ''))))
                    WHEN typeof(source) = 'blob' THEN 'a packed trace'
                    ELSE source END AS name FROM lrubloom_options)),
        card(n, figure, caption) AS (
            SELECT 1, format('%.2f%%', 10000 * max_hits / accesses / 100.0),
                   'best possible hit rate'
            FROM lrubloom_workload
            UNION ALL
            SELECT 2, 'Out of reach', format('the target of %.12g%%', 100 * target)
            FROM lrubloom_options, lrubloom_workload WHERE target > max_hit_rate
            UNION ALL
            SELECT 2 + (goal <> 'target') + (goal = 'plateau'),
                   e.room || coalesce('<small>or ' || b.room || '</small>', ''),
                   iif(goal = 'plateau', 'where more stops paying',
                       format('for %.12g%% with %s', 100 * target, CASE
                           WHEN goal = 'target' THEN 'LRU'
                           WHEN b.policy <> e.policy THEN e.policy || ' or ' || b.policy
                           ELSE e.policy END))
            FROM lrubloom_options, lrubloom_sizes AS e
            LEFT JOIN (SELECT * FROM lrubloom_sizes WHERE unit = 'bytes') AS b USING (goal)
            WHERE e.unit = 'entries' AND (goal <> 'least_room' OR e.policy <> 'lru')),
        -- The chart has LRU, the two best of the rest, and the yardstick.
        series(unit, policy, place) AS (
            SELECT unit, policy, iif(policy = 'lru', 0, place) FROM lrubloom_standings AS s
            WHERE policy = 'lru' OR place <= 2 + (SELECT place <= 2 FROM lrubloom_standings
                                                  WHERE (unit, policy) = (s.unit, 'lru'))
            UNION ALL
            VALUES ('entries', 'optimal', 4)),
        chart(unit, html) AS (
            SELECT unit, lru_chart(policy, capacity, 100 * hit_rate, 'svg', NULL,
                                   'capacity in ' || unit, 'hit rate, %', 'log')
            FROM (SELECT * FROM series JOIN lrubloom_replays USING (unit, policy)
                  JOIN lrubloom_ladder USING (unit, capacity) ORDER BY place)
            GROUP BY unit),
        best(unit, html) AS (
            SELECT unit,
                   '<tr><th>' || unit || '<th>LRU<th>best policy<th>misses saved'
                   || iif(unit = 'entries', '<th>optimal', '') || group_concat(format(
                       '<tr><td>%s<td>%.1f%%<td><b>%s</b> <span>%.1f%%</span>'
                       || '<td>%,d <small>%.1f%%</small>%s',
                       iif(unit = 'bytes', room, format('%,d', capacity)),
                       100.0 * lru_hits / accesses, best_policy, 100.0 * best_hits / accesses,
                       misses_saved, 100 * share_saved,
                       iif(unit = 'entries',
                           format('<td>%.1f%% <small>%+.1f</small>',
                                  100.0 * optimal_hits / accesses,
                                  100.0 * misses_over_optimal / accesses), '')), char(10))
            FROM (SELECT * FROM lrubloom_ladder ORDER BY capacity) GROUP BY unit),
        grid_row(unit, capacity, heading, html) AS (
            SELECT unit, capacity, '<tr><th>' || unit || group_concat('<th>' || policy, ''),
                   '<tr><td>' || iif(unit = 'bytes', room, format('%,d', capacity))
                   || group_concat(format(iif(policy = best_policy, '<td><b>%.2f</b>', '<td>%.2f'),
                                          100 * hit_rate), '')
            FROM (SELECT * FROM lrubloom_ladder JOIN lrubloom_replays USING (unit, capacity)
                  LEFT JOIN lrubloom_policies USING (policy) ORDER BY rank NULLS LAST)
            GROUP BY unit, capacity),
        grid(unit, html) AS (
            SELECT unit, heading || group_concat(html, char(10))
            FROM (SELECT * FROM grid_row ORDER BY capacity) GROUP BY unit),
        part(n, html) AS (
            SELECT 0, format('<div class="cards">%s</div>',
                             group_concat(format('<p><b>%s</b>%s</p>', figure, caption), ''))
            FROM (SELECT * FROM card ORDER BY n)
            UNION ALL
            SELECT min(n), format('<section class="%s"><h2>%s</h2><div><p>%s</p></div></section>',
                                  lower(topic), topic, group_concat(text, '</p><p>'))
            FROM (SELECT * FROM lrubloom_findings ORDER BY n) GROUP BY topic
            UNION ALL
            SELECT 100 + (unit = 'bytes'), format(
                '<h2>Hit rate by capacity in %s</h2><figure>%s</figure><table>%s</table><details>'
                || '<summary>Every policy''s hit rate, %%</summary><table>%s</table></details>',
                unit, chart.html, best.html, grid.html)
            FROM chart JOIN best USING (unit) JOIN grid USING (unit))
    SELECT out || '/advice.html',
           format(rtrim(readfile('sql/advise/page.html'), char(10)), title.html, title.html,
                  (SELECT group_concat(html, char(10)) FROM (SELECT html FROM part ORDER BY n)),
                  lrubloom_version())
    FROM lrubloom_options, title;
END;
