"""The lab's LRUCache and FIFOCache, on a dict, whose order is that of insertion."""


def key_bytes(key):
    if isinstance(key, float) and key.is_integer():
        key = int(key)
    return key if isinstance(key, bytes) else str(key).encode()


class Cache:
    def __init__(self, capacity, policy):
        self.capacity = capacity
        self.refreshes = policy == "lru"
        self.items = {}

    def __contains__(self, key):
        return key_bytes(key) in self.items

    def touch(self, name):
        if self.refreshes:
            self.items[name] = self.items.pop(name)

    def get(self, key):
        if key not in self:
            return None
        self.touch(key_bytes(key))
        return self.items[key_bytes(key)][1]

    def put(self, key, value):
        name = key_bytes(key)
        shown = key if isinstance(key, bytes) else name.decode()
        self.items[name] = (self.items[name][0] if key in self else shown, value)
        self.touch(name)
        if len(self.items) > self.capacity:
            del self.items[next(iter(self.items))]

    def delete(self, key):
        self.items.pop(key_bytes(key), None)

    def rows(self):
        return list(self.items.values())
