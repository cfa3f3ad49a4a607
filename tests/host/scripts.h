/* Between them, these scripts use every function. Each can be run again with the same outcome. */
#ifndef LRUBLOOM_TESTS_SCRIPTS_H
#define LRUBLOOM_TESTS_SCRIPTS_H

static const char setup_script[] =
    "CREATE TABLE t AS SELECT 'k' || key AS key, n % 7 || '' AS size, n / 3.0 AS time "
    "FROM trace_zipf(120, 60);"
    "INSERT INTO t VALUES (1.5, 1, 99), (x'ff', 1, 99), (7, 1, 99);"
    "CREATE VIEW v AS SELECT * FROM t;"
    "CREATE TABLE long AS SELECT key + 0 AS key FROM trace_zipf(35000, 9000);"
    "CREATE TABLE sketches AS SELECT hll_build(key, 8) AS s FROM t GROUP BY size UNION ALL "
    "SELECT hll_build(key, 9) FROM long UNION ALL SELECT hll_build(key, 6) FROM t;"
    "CREATE TABLE filters AS SELECT bloom_build(key, 512, 3) AS f FROM t GROUP BY size;"
    "CREATE VIRTUAL TABLE c USING lru_cache(capacity=20);"
    "SELECT lrubloom_config('threads', 3)";

static const char *const working_scripts[] = {
    "SELECT lrubloom_version(), lrubloom_config('threads'), round_half_even('0.125', 2)",

    "SELECT * FROM trace_zipf(5, 9)",
    "SELECT * FROM trace_stats('main.t') a, trace_stats('v') b, trace_stats('SELECT 1') c",
    "SELECT * FROM trace_stats('long')",
    "SELECT * FROM lru_events((SELECT trace_pack(-rowid, key, size, time) FROM t), '9B', 'lru', 5)",
    "SELECT * FROM trace_file('fixtures/files/requests.csv.gz')",
    "SELECT * FROM trace_file('fixtures/files/blocks.lis', 1, NULL, NULL, 'csv')",
    "SELECT * FROM trace_stats('file:fixtures/files/keys.txt.zst')",
    "SELECT * FROM trace_stats('file:fixtures/files/blocks.lis')",
    "SELECT * FROM trace_stats('file:fixtures/files/three.oracleGeneral')",

    "SELECT * FROM lru_replay('t', '[\"20%\", \"40B\"]', '[\"all\"]', 3, 9)",
    "SELECT * FROM v LEFT JOIN lru_contents('t', '9', 'optimal', 50) USING (key)",
    "SELECT * FROM lru_curve('t') UNION ALL SELECT * FROM lru_curve('t', '[1, \"50%\"]')",
    "SELECT * FROM pipeline_sim('SELECT key FROM t LIMIT 9', 't', 99, 2, 5, 'optimal')",
    "SELECT lru_chart(size, time, rowid, 'svg', 'é'), lru_chart(size, time, rowid, 'text') FROM t",

    ("DELETE FROM c; INSERT INTO c(key, value) SELECT key, time FROM t;"
     "UPDATE c SET value = 'x' WHERE key = 7; SELECT lru_get('c', 1.5); SELECT * FROM c"),
    ("DROP TABLE IF EXISTS d; DROP TABLE IF EXISTS e;"
     "CREATE VIRTUAL TABLE temp.d USING lru_cache(2, fifo); INSERT INTO d VALUES (1, 'one');"
     "ALTER TABLE d RENAME TO e; SELECT lru_get('e', 1)"),

    "SELECT * FROM bloom_sizing(1000, 0.01)",
    "SELECT bloom_build(key), bloom_build(key, 256, 8, 'parquet') FROM t",
    "SELECT bloom_info(bloom_union(f)), bloom_union(min(f), bloom_empty(512, 3)) FROM filters",
    "SELECT bloom_contains(bloom_load('SELECT f FROM filters LIMIT 1'), key) FROM t",
    "SELECT bloom_bits(bloom_add(bloom_from_bits(x'00', 8, 2), 'a')), bloom_indexes('a', 99, 3)",

    "SELECT hll_build(key, 7), hll_build(key), approx_count_distinct(key) FROM t",
    "SELECT hll_count(hll_union(s)), hll_info(hll_union(min(s), max(s))) FROM sketches",
    "SELECT hll_rolling(s) OVER (ROWS 2 PRECEDING) FROM sketches",
    "SELECT hll_intersection(s, hll_add(s, 'new')), hll_add(hll_empty(), 1) FROM sketches",
    "SELECT * FROM hll_registers((SELECT s FROM sketches))",
    "SELECT hll_import(hll_export(hll_build(key, 14, 'redis'))) FROM t",
    "SELECT hll_import(hll_export(hll_build(key, 6, 'postgres')), 'postgres') FROM t",
    "SELECT hll_import(hll_export(hll_build(key, 11, 'postgres')), 'postgres') FROM t",
};

static const char *const failing_scripts[] = {
    "SELECT lrubloom_error('by request')",
    "SELECT * FROM lru_replay('t', 1, 'lur')",
    "SELECT * FROM lru_replay('t', '1MB', 'arc')",
    "SELECT * FROM trace_stats('SELECT 1, 2')",
    "SELECT * FROM trace_stats('SELECT * FROM missing')",
    "SELECT * FROM trace_file('fixtures/files/requests.csv.gz', 'url')",
    "SELECT hll_union(f) FROM filters",
};

#endif
