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
