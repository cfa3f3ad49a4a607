"""The lab's six reports in plain Python, from a fixture set: a dict of its files' contents."""

from collections import Counter

import models.bloom
from models.live import key_bytes
from models.policies import contents, hits, pipeline, replay


def rate(part, whole, digits):
    return round(part / whole, digits) if whole else None


def trace_stats(trace):
    counts = Counter(trace)
    top = sum(count for _, count in counts.most_common(10))
    return {"accesses": len(trace), "distinct": len(counts),
            "top10_share": rate(top, len(trace), 4)}


def hit_counts(trace, capacities):
    lru, fifo = ([hits(trace, capacity, policy) for capacity in capacities]
                 for policy in ("lru", "fifo"))
    return {"capacities": capacities, "lru_hits": lru, "fifo_hits": fifo,
            "lru_hit_rate": [rate(count, len(trace), 4) for count in lru],
            "fifo_hit_rate": [rate(count, len(trace), 4) for count in fifo]}


def scan(keys, meta):
    capacity, start = meta["capacity"], meta["phase1_len"]
    end = start + meta["scan_len"]
    hot = {key_bytes(key).decode() for key in meta["hot_keys"]}

    def misses(before):
        return sum(not event.hit for event in replay(before + keys[end:], capacity)[len(before):])

    return {"capacity": capacity,
            "hot_resident_before_scan": len(hot.intersection(contents(keys[:start], capacity))),
            "hot_resident_after_scan": len(hot.intersection(contents(keys[:end], capacity))),
            "phase3_misses": misses(keys[:end]), "phase3_misses_without_scan": misses(keys[:start])}


def probes(bloom, members, queries):
    absent = [key for key in queries if key not in members]
    false_positives = sum(key in bloom for key in absent)
    return {"m": bloom.m, "k": bloom.k, "queries": len(queries), "true_negatives": len(absent),
            "false_positives": false_positives,
            "false_negatives": sum(key in members and key not in bloom for key in queries),
            "fpr": rate(false_positives, len(absent), 5), "bits_set": bloom.bits_set()}


def reports(files):
    params, members = files["params.json"], files["members.txt"]
    sizing = models.bloom.sizing(len(members), params["target_fpr"])
    bloom = models.bloom.Filter(sizing["m"], sizing["k"], members)
    calls = pipeline(members, files["requests.txt"], bloom, params["pipeline_capacity"])
    return {"trace_stats.json": trace_stats(files["trace.txt"]),
            "hits.json": hit_counts(files["trace.txt"], params["capacities"]),
            "scan.json": scan(files["scan.txt"], files["scan_meta.json"]),
            "sizing.json": sizing,
            "bloom.json": probes(bloom, set(members), files["queries.txt"]),
            "pipeline.json": dict(zip(["requests", "db_calls_lru_only", "db_calls_with_bloom",
                                       "db_calls_saved", "db_calls_false_positive"], calls))}
