SELECT length(lru_advice_render(advice)), length(lru_advice_render(advice, 'html'))
FROM (SELECT lru_advise('SELECT key FROM t WHERE rowid < 30 ORDER BY rowid',
                        '{"target": 0.2, "members": "VALUES (''k1'')"}') AS advice LIMIT 1 OFFSET 0);

SELECT length(lru_advise('VALUES (''/a?utm_id=1''), (''/a''), (''/a'')'));

SELECT length(lru_advise('file:fixtures/logs/access.log',
                         '{"server": "nginx", "ttl": "1m", "drop_query": "x", "describe": "{}"}'));

SELECT length(lru_advise('file:fixtures/logs/monitor.txt',
                         '{"server": "redis", "memory_price": 1, "miss_price": 1}'));

-- fails
SELECT lru_advice_render('{"reading": {"files": [7]}}');

-- fails
SELECT lrubloom_write('advice.json', 'text', 1);
