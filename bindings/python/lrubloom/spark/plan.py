"""Works out on the driver which runs a replay has, and refuses those that cannot be sharded."""

import json
import numbers
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

from .database import connect

Capacity = int | float | str
Cache = str | Mapping[str, Any]

# Replaying no rows has the extension check each argument, and name each run.
NO_ROWS = "SELECT NULL AS key, NULL AS size, NULL AS time WHERE 0"


@dataclass(frozen=True)
class Size:
    """A capacity, of the whole cache."""

    requested: Capacity
    amount: int
    unit: str

    @property
    def is_percentage(self) -> bool:
        return isinstance(self.requested, str) and "%" in self.requested

    def resolved(self, keys: int) -> "Size":
        if not self.is_percentage:
            return self
        share = Fraction(str(self.requested).replace("%", "")) / 100
        return replace(self, amount=max(int(share * keys), int(share > 0)))


@dataclass(frozen=True)
class Policy:
    """What the plan needs to know of a cache."""

    name: str  # as a result shows it
    kind: str  # such as lru
    max_object: int | None


@dataclass(frozen=True)
class Run:
    """A row of `lru_replay`."""

    policy: Policy
    size: Size

    @property
    def largest_object(self) -> int:
        """The most bytes that the whole cache stores for a key, if its unit is bytes."""
        limit = self.policy.max_object
        return self.size.amount if limit is None else min(self.size.amount, limit)


@dataclass(frozen=True)
class Plan:
    """All that a shard needs besides its rows."""

    sizes: list[Size]
    caches: list[Cache] = field(default_factory=list)  # as a shard runs them
    policies: list[Policy] = field(default_factory=list)  # "all" stands for several
    shards: int = 1
    warmup: int = 0
    warm_until: float | None = None
    ttl: float | None = None
    order: str | None = None
    memory: int | None = None
    mean_size: int | None = None  # of the whole trace, for the keys that never have a size

    @property
    def runs(self) -> list[Run]:
        return [Run(policy, size) for policy in self.policies for size in self.sizes]

    @property
    def needs_sizes(self) -> bool:
        return (any(size.unit == "bytes" for size in self.sizes)
                or any(policy.max_object is not None for policy in self.policies))

    @property
    def has_server(self) -> bool:
        return any(member(cache, "server") for cache in self.caches)

    def share(self, size: Size, shard: int) -> int:
        """The shares add up to the whole."""
        return size.amount // self.shards + (shard < size.amount % self.shards)

    def check_times(self, timed_rows: int, untimed_rows: int) -> None:
        """For each shard, and then for all, since each may have rows of only one kind."""
        if untimed_rows and timed_rows and self.order != "read":
            raise ValueError("replay: only some rows have a time, so they cannot be put in order "
                             "of time; give each one, or pass order='read'")
        if untimed_rows and (self.order == "time" or self.warm_until is not None):
            raise ValueError("replay: order='time' and warm_until need a column called time")


def make_plan(capacities: Capacity | Iterable[Capacity], policies: Cache | Iterable[Cache],
              **options: Any) -> Plan:
    """`options` are fields of the plan. Percentages are still to be resolved."""
    plan = Plan([], **options)
    check_options(plan)
    requested, caches = listed(capacities), listed(policies)
    if not requested or not caches:
        raise ValueError("replay: give at least one capacity and one policy")
    with connect(plan.memory) as db:
        db.execute("SELECT * FROM lru_replay(?, ?, ?, ?, ?)",
                   [NO_ROWS, json.dumps(requested), json.dumps(caches), plan.warmup, plan.ttl])
        plan.sizes.extend(size_of(db, capacity) for capacity in requested)
        for cache in caches:
            names = db.execute("SELECT policy FROM lru_replay(?, ?, ?)",
                               [NO_ROWS, json.dumps(requested[:1]), json.dumps([cache])])
            for name, in names:
                kind = name if isinstance(cache, str) else member(cache, "policy") or "lru"
                plan.policies.append(Policy(name, kind.lower(), bytes_in(db, cache, "max_object")))
            plan.caches.append(for_a_shard(db, cache, plan.shards))
    check_shares(plan)
    return plan


def listed(values: Any) -> list[Any]:
    """One value or several, in Python or as JSON text."""
    values = parsed(values)
    is_several = isinstance(values, Iterable) and not isinstance(values, (str, Mapping))
    return [parsed(value) for value in (values if is_several else [values])]


def parsed(value: Any) -> Any:
    if isinstance(value, numbers.Integral) and not isinstance(value, int):
        return int(value)  # one of NumPy's
    is_json = isinstance(value, str) and value.lstrip().startswith(("[", "{"))
    return json.loads(value) if is_json else value


def member(cache: Cache, name: str) -> Any:
    return cache.get(name) if isinstance(cache, Mapping) else None


def size_of(db: sqlite3.Connection, requested: Capacity) -> Size:
    row = db.execute("SELECT capacity, unit FROM lru_replay(?, ?)", [NO_ROWS, requested]).fetchone()
    return Size(requested, *row)


def bytes_in(db: sqlite3.Connection, cache: Cache, name: str) -> int | None:
    value = member(cache, name)
    return None if value is None else size_of(db, value).amount


def for_a_shard(db: sqlite3.Connection, cache: Cache, shards: int) -> Cache:
    """A doorkeeper is memory too, so each shard has its share."""
    if shards > 1 and member(cache, "server"):
        raise ValueError(f"replay: the model of {member(cache, 'server')} cannot be sharded, since "
                         "a server's fixed costs do not divide; pass shards=1, or sample on one "
                         "machine")
    if member(cache, "nodes") not in (None, 1) or member(cache, "shield") is not None:
        raise ValueError("replay: nodes and a shield cannot be sharded by key; use lru_replay on "
                         "one machine")
    doorkeeper = bytes_in(db, cache, "doorkeeper")
    if isinstance(cache, Mapping) and doorkeeper:
        return {**cache, "doorkeeper": max(round(doorkeeper / shards), 1)}
    return cache


def check_options(plan: Plan) -> None:
    if not isinstance(plan.shards, int) or plan.shards < 1:
        raise ValueError(f"replay: shards must be a whole number from 1 up, not {plan.shards!r}")
    if plan.order not in (None, "time", "read"):
        raise ValueError(f"replay: order must be 'time' or 'read', not {plan.order!r}")
    if plan.warmup and plan.shards > 1:
        raise ValueError("replay: warmup counts the reads of the whole trace, which no shard sees; "
                         "give a time as warm_until, or pass shards=1")
    if plan.warm_until is not None:
        if not isinstance(plan.warm_until, (int, float)) or not plan.warm_until >= 0:
            raise ValueError("replay: warm_until must be a time in seconds from 0 up, not "
                             f"{plan.warm_until!r}")
        if plan.warmup or plan.order == "read":
            raise ValueError("replay: warm_until goes with neither warmup nor order='read'")


def check_shares(plan: Plan) -> None:
    for size in plan.sizes:
        if not size.is_percentage and 0 < size.amount < plan.shards:
            raise ValueError(f"replay: a capacity of {size.requested} leaves some of "
                             f"{plan.shards} shards no room; use fewer shards")
