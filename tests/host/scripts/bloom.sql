SELECT * FROM bloom_sizing(1000, 0.01);

SELECT bloom_build(key), bloom_build(key, 256, 8, 'parquet') FROM t;

SELECT bloom_info(bloom_union(f)), bloom_union(min(f), bloom_empty(512, 3)) FROM filters;

SELECT bloom_contains(bloom_load('SELECT f FROM filters LIMIT 1'), key) FROM t;

SELECT * FROM bloom_probe((SELECT f FROM filters), 't');

SELECT bloom_bits(bloom_add(bloom_from_bits(x'00', 8, 2), 'a')), bloom_indexes('a', 99, 3);
