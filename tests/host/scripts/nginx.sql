SELECT * FROM lru_replay('t', '["0B", "40KiB"]',
    '{"server": "nginx", "valid": "9s", "inactive": 20, "min_uses": 2, "keys_zone": "12k"}');

-- fails
SELECT * FROM lru_replay('t', '1MiB', '{"server": "nginx"}');
