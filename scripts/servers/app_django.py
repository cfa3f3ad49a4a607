"""Django's cache with django-redis, driven as app_pipelined.py is."""

import importlib
import json
import sys

# Django has no type annotations, so it is imported where the type checker does not look.
importlib.import_module("django.conf").settings.configure()
backend = importlib.import_module("django_redis.cache")
caches = [backend.RedisCache(url.replace("redis+", ""), {}) for url in sys.argv[1:]]
for batch in map(json.loads, sys.stdin):
    for cache in caches:
        for key, size, ttl in batch:
            if cache.get(key) is None:
                cache.set(key, "v" * size, ttl)
