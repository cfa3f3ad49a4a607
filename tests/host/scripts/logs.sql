SELECT * FROM trace_rows('{"file": "fixtures/logs/vhosts.log", "key": ["client", "url"]}');

SELECT * FROM trace_rows('{"file": "fixtures/logs/access.log", "drop_query": ["v"],
    "log_format": "%h %l %u %t \"%r\" %>s %b"}');

SELECT * FROM trace_rows('file:fixtures/logs/iis.log');

SELECT * FROM trace_rows('{"file": ["fixtures/logs/squid.log", "fixtures/logs/alb.log",
    "fixtures/logs/s3.log"]}');

SELECT * FROM trace_rows('file:fixtures/logs/caddy.log');

SELECT * FROM trace_rows('file:fixtures/logs/prompts.jsonl');

SELECT * FROM trace_rows('{"file": "fixtures/logs/prompts.jsonl",
    "key": ["timestamp", "input_length"]}');

SELECT * FROM trace_rows('file:fixtures/logs/monitor.txt');

SELECT * FROM trace_stats('file:fixtures/logs/monitor.txt');

SELECT * FROM trace_rows('file:fixtures/logs/cluster.csv');

SELECT * FROM trace_rows('file:fixtures/logs/kvcache.csv');

SELECT * FROM trace_stats('file:fixtures/files/keys.txt.xz');

SELECT * FROM trace_stats('file:fixtures/files/keys.txt.bz2');

-- fails
SELECT * FROM trace_rows('{"file": "fixtures/logs/access.log", "log_format": "$uri$status"}');

-- fails
SELECT * FROM trace_rows('{"file": "fixtures/logs/caddy.log", "key": "request.url"}');
