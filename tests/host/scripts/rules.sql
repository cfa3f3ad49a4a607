SELECT * FROM trace_rules('file:fixtures/logs/rules/uncached_location.log');

SELECT * FROM lru_replay('file:fixtures/logs/rules/range.log', '2MB', '{"server": "varnish"}');

SELECT length(lru_advice_render(lru_advise('file:fixtures/logs/rules/never_cached.log',
    '{"current": "varnishd -s malloc,2m -t 60"}')));

SELECT length(lru_advise('file:fixtures/logs/rules/immutable.log', '{"current":
    "proxy_cache_path /c keys_zone=c:1m max_size=1m; server { location ~ /a { proxy_pass http://o; proxy_cache c; } }"
    }'));
