"""The speed of the server models, on the packed mixed trace."""

import json

from bench import Bench, literal
from mixed import CAPACITY, mixed_source

MODELS = {
    "Redis 7": {"server": "redis"},
    "Redis 7, allkeys-lfu": {"server": "redis", "policy": "allkeys-lfu"},
    "Redis 8": {"server": "redis", "version": 8},
    "Valkey": {"server": "valkey"},
    "memcached": {"server": "memcached"},
    "nginx": {"server": "nginx", "valid": 600},
}


def run(bench: Bench) -> None:
    source = mixed_source(bench)
    for name, cache in MODELS.items():
        description = literal(json.dumps(cache))
        bench.scans(f"{name}, on the mixed trace",
                    f"SELECT hits FROM lru_replay({source}, '{CAPACITY}', {description})", 4)
