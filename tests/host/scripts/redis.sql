SELECT policy, hits, peak_bytes FROM lru_replay('t', '["974kB", "2MB"]',
    '[{"server": "redis", "ttl": 5, "samples": 3, "values": "integers", "overhead": 8},
      {"server": "redis", "version": 8, "policy": "volatile-lfu", "name": "eight"},
      {"server": "valkey"}]');

SELECT * FROM lru_events('t', '975kB', '{"server": "redis", "policy": "allkeys-lfu"}');

-- fails
SELECT * FROM lru_replay('t', '2MB', '{"server": "redis", "version": 5}');

-- fails
SELECT * FROM lru_replay('t', '2MB', '{"server": "squid"}');
