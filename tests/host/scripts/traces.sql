SELECT * FROM trace_zipf(5, 9);

SELECT * FROM trace_stats('main.t') a, trace_stats('v') b, trace_stats('SELECT 1') c;

SELECT * FROM trace_stats('long');

SELECT * FROM trace_file('fixtures/files/requests.csv.gz');

SELECT * FROM trace_file('fixtures/files/blocks.lis', 1, NULL, NULL, 'csv');

SELECT * FROM trace_stats('file:fixtures/files/keys.txt.zst');

SELECT * FROM trace_stats('file:fixtures/files/blocks.lis');

SELECT * FROM trace_stats('file:fixtures/files/three.oracleGeneral');

-- fails
SELECT * FROM trace_stats('SELECT 1, 2');

-- fails
SELECT * FROM trace_stats('SELECT * FROM missing');

-- fails
SELECT * FROM trace_file('fixtures/files/requests.csv.gz', 'url');

SELECT * FROM trace_rows('t');

SELECT * FROM trace_rows('{"from": "SELECT 1, 2.5", "key": [1, 2]}');

SELECT * FROM trace_rows(trace_load('{"from": "v", "order": "read"}'));

SELECT *, format, last_time FROM trace_stats(trace_load(json_object(
    'from', 'SELECT key || ''?a=1&b'' AS key, size, 99 - time AS time, size % 3 AS op, size AS ttl,
                    1 AS cost, 2 AS count FROM t',
    'ops', json_object('0', 'get', '1', 'set', '2', 'fill'), 'drop_query', 'a*')));

SELECT trace_pack(-rowid, key, size, time) FROM t;

SELECT * FROM trace_rows('{"file": ["fixtures/logs/disk.csv", "fixtures/logs/d?sk.csv"],
    "key": [2, 3], "op": 4, "time": 1, "time_unit": "filetime"}');

SELECT * FROM trace_rows('{"file": "fixtures/files/comments.csv", "count": "n"}');

SELECT format FROM trace_stats(trace_load('{"file": "fixtures/logs/[av]*s.log"}'));

-- fails
SELECT trace_load('{"from": "t", "size": "bytes"}');

-- fails
SELECT trace_load('{"file": "fixtures/logs/none*"}');

SELECT * FROM trace_files('{"file": ["fixtures/files/requests.csv.gz", "fixtures/files/requests.csv.g?"]}');

SELECT first_time FROM trace_stats('{"from": "SELECT key, 99 - time AS time FROM t", "order": "read"}');
