-- LRU against FIFO on the trace, at each capacity in the order given.

WITH replay AS (
    SELECT policy, capacity, hits, round_half_even(hit_rate, 4) AS rate
    FROM temp.lab_run
    CROSS JOIN lru_replay('temp.lab_trace', params -> 'capacities', '["lru", "fifo"]')
    WHERE json_array_length(params -> 'capacities') > 0)
INSERT INTO temp.lab_reports(file, json)
SELECT 'hits.json', (
    SELECT json_object(
        'capacities', json_group_array(capacity) FILTER (WHERE policy = 'lru'),
        'lru_hits', json_group_array(hits) FILTER (WHERE policy = 'lru'),
        'fifo_hits', json_group_array(hits) FILTER (WHERE policy = 'fifo'),
        'lru_hit_rate', json_group_array(rate) FILTER (WHERE policy = 'lru'),
        'fifo_hit_rate', json_group_array(rate) FILTER (WHERE policy = 'fifo'))
    FROM replay)
FROM temp.lab_run;
