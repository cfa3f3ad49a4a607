SELECT hll_build(key, 7), hll_build(key), approx_count_distinct(key) FROM t;

SELECT hll_count(hll_union(s)), hll_info(hll_union(min(s), max(s))) FROM sketches;

SELECT hll_rolling(s) OVER (ROWS 2 PRECEDING) FROM sketches;

SELECT hll_intersection(s, hll_add(s, 'new')), hll_add(hll_empty(), 1) FROM sketches;

SELECT * FROM hll_registers((SELECT s FROM sketches));

SELECT hll_import(hll_export(hll_build(key, 14, 'redis'))) FROM t;

SELECT hll_import(hll_export(hll_build(key, 6, 'postgres')), 'postgres') FROM t;

SELECT hll_import(hll_export(hll_build(key, 11, 'postgres')), 'postgres') FROM t;

-- fails
SELECT hll_union(f) FROM filters;

SELECT * FROM sketches, hll_bounds(s, 0.9);

SELECT * FROM sketches, hll_compare(s, (SELECT hll_add(hll_build(key, 4), 1) FROM t));
