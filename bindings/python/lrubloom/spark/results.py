"""Turns the shards' added counts into results, and says which of them not to trust."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .plan import Capacity, Plan, Run

# With fewer objects in a share, the error on public traces can be several points.
FEWEST_OBJECTS = 1000

# These can be points off even with larger shares.
UNEVEN_POLICIES = {"lfu": "never forgets, so what it keeps by chance in a shard stays",
                   "lhd": "learns every million requests, and a shard sees fewer than the whole",
                   "tinylfu": "decides by a sketch, whose collisions are others in a shard"}


class ShardingWarning(UserWarning):
    """A result may be far from that of the single replay."""


@dataclass(frozen=True)
class Result:
    """The columns of `lru_replay`. Those about bytes are None for a capacity in entries."""

    policy: str
    capacity: int
    unit: str
    requested: Capacity
    accesses: int
    hits: int
    misses: int
    hit_rate: float | None
    evictions: int | None
    bytes: int | None
    missed_bytes: int | None
    byte_hit_rate: float | None
    bytes_written: int | None
    expirations: int | None
    missed_cost: float | None
    peak_bytes: int | None
    is_exact: bool
    caveat: str | None  # why sharding may have made this result far off


def result_of(plan: Plan, run: Run, sums: Mapping[str, Any]) -> Result:
    """`sums` has the sum of each of a shard's COUNTS, or None where no shard gave one."""
    count: dict[str, Any] = {name: value if value is None else int(value)
                             for name, value in sums.items()}
    misses = count["accesses"] - count["hits"]
    hit_bytes = None if count["missed_bytes"] is None else count["bytes"] - count["missed_bytes"]
    cost = sums["missed_cost"]  # A miss costs 1 where its row names no cost.
    return Result(
        run.policy.name, run.size.amount, run.size.unit, run.size.requested, misses=misses,
        hit_rate=rate(count["hits"], count["accesses"]),
        byte_hit_rate=rate(hit_bytes, count["bytes"]),
        missed_cost=None if cost is None else cost + count["misses_without_costs"],
        is_exact=plan.shards == 1 and bool(count["is_exact"]),
        caveat=caveat(plan, run, count),
        **{name: count[name] for name in ["accesses", "hits", "evictions", "bytes", "missed_bytes",
                                          "bytes_written", "expirations", "peak_bytes"]})


def rate(part: int | None, whole: int) -> float | None:
    return part / whole if part is not None and whole else None


def caveat(plan: Plan, run: Run, count: Mapping[str, Any]) -> str | None:
    if plan.shards == 1 or run.size.amount == 0 or count["accesses"] == 0:
        return None
    share = run.size.amount // plan.shards
    if count["oversized_rows"]:
        return (f"{count['oversized_rows']} rows have an object that fits the cache but not a "
                f"shard's {share} bytes, so it was never stored; use fewer shards")
    if count["evictions"] == 0 and share > 0:
        return None
    objects = share
    if run.size.unit == "bytes" and count["bytes"]:
        # What a cache holds is what missed. The bound `optimal` does not say what that was.
        objects = (share * (count["accesses"] - count["hits"]) // count["missed_bytes"]
                   if count["missed_bytes"] else share * count["accesses"] // count["bytes"])
    if objects < FEWEST_OBJECTS:
        return f"a shard has room for only about {objects} objects; use fewer shards"
    if reason := UNEVEN_POLICIES.get(run.policy.kind):
        return f"{run.policy.kind} {reason}; compare with fewer shards"
    return None
