/* Each key is taken to be requested at random, at a steady rate of its own. If those rates follow a
 * power law, a key with n requests in the trace went unrequested for x lengths before it with the
 * chance (1 + x) ^ -(n - 1 + b), where b is twice the keys seen twice over the keys seen once
 * (Efron and Thisted, "Estimating the number of unseen species", 1976).
 *
 * Real requests come in bursts, which say nothing of the distant past. So the trace is cut into
 * slices, and what is counted is the slices in which a key occurs. */
#include "cache/history.h"

#include "base/hash.h"
#include "cache/containers/bitmap.h"

enum {
    SLICES = 8,
    DRAWS_MAX = 100, /* before a status is taken to contradict the key's popularity */
    POOLED_KEYS =
        100, /* a family's b starts from the whole trace's, with the weight of this many */
    BUCKETS_PER_OCTAVE = 4,
    BUCKET_OF_ONE = 20 * BUCKETS_PER_OCTAVE,
    BUCKETS = 2 * BUCKET_OF_ONE,
};

/* A key whose first request is so late that steady requests have less than this chance is new. */
#define NEW_KEY_CHANCE 0.002

/* Fading that is too slow for the trace to show is assumed to be this share of keys a length. */
#define LEAST_FADING 0.2

/* Without a status, any first request may be a hit in a cache that keeps keys for this long. */
#define BLIND_REACH 2.5

/* Beyond what was observed, a gap g may really be from g ^ (1 / DOUBT) to g ^ DOUBT. */
#define DOUBT 2.5

typedef struct KeyUses {
    uint32_t count[2]; /* in each half of the trace */
    uint32_t last;
    uint32_t loaded; /* one past the last position at which the log's cache fetched it, or 0 */
    uint8_t slices;  /* a bit for each */
} KeyUses;

typedef struct Inference {
    const Trace *trace;
    Retention present;
    KeyUses *uses;    /* by id */
    uint64_t *firsts; /* a bit at the first use of each key in each half, and one at the end */
    double *decay;    /* b, by family */
    double fading;    /* the share of the keys that are replaced in a length of the trace */
    bool has_statuses;
    bool logs_expiry;                  /* otherwise a stale entry is logged as a plain miss */
    int64_t held_less_absent[BUCKETS]; /* by the statuses of repeats, for each bucket of gaps */
    History *history;
} Inference;

static double duration_of(const Trace *trace) {
    return trace->times ? trace->reading.last_time - trace->reading.first_time : 0;
}

double history_span(const Trace *trace, double seconds) {
    return duration_of(trace) > 0 ? seconds / duration_of(trace) : INFINITY;
}

static double ttl_at(const Trace *trace, uint32_t position, const CacheDescription *cache) {
    const bool has_own = trace->ttls && trace->ttls[position] > 0;
    return has_own ? trace->ttls[position] : fmin(cache->ttl, cache->lazy_ttl);
}

/* The request before the arrival had loaded the entry, or else found it at a random age. In a
 * steady state one request loads it for every `hits` that find it. */
static double time_left(const Trace *trace, uint32_t begin, Arrival arrival, double ttl) {
    if (ttl == NO_TTL || !trace->times)
        return ttl;
    const double phase = (arrival.phase + 0.5) / 256;
    if (arrival.witness == WITNESS_FRESH)
        return ttl * phase;
    const double hits = arrival.requests * fmin(history_span(trace, ttl), 1e9);
    const double age = ttl * fmax(phase - (1 - phase) / hits, 0);
    const double before = arrival.gap - (double)(arrival.position - begin) / trace->count;
    const double since = fmax(
        trace->times[arrival.position] - fmax(trace->times[begin], trace->reading.first_time), 0);
    return fmax(ttl - age - since - fmax(before, 0) * duration_of(trace), 0);
}

/* Whether the key also had the earlier requests that `min_uses` asks for. */
static bool was_admitted(Arrival arrival, Retention cache) {
    if (cache.description->min_uses == 1)
        return true;
    const double one_more = 1 - pow(1 + fmin(cache.horizon, 1), -arrival.requests);
    return (arrival.luck + 0.5) / 32 < pow(one_more, (double)cache.description->min_uses - 1);
}

double history_time_left(const Trace *trace, uint32_t begin, Arrival arrival, Retention cache) {
    const double horizon = arrival.witness == WITNESS_NONE ? fmin(cache.horizon, 1) : cache.horizon;
    if (arrival.gap >= horizon || arrival.has_faded || !was_admitted(arrival, cache))
        return 0;
    return time_left(trace, begin, arrival, ttl_at(trace, arrival.position, cache.description));
}

Guesses history_guesses(const History *history, const Trace *trace, Retention cache) {
    const double known = fmax(history->present_horizon, 1);
    Guesses guesses = {0};
    for (uint32_t i = 0; i < history->from_start.count; i++) {
        const Arrival arrival = history->from_start.each[i];
        const double ttl = history_span(trace, ttl_at(trace, arrival.position, cache.description));
        const double reach = fmin(cache.horizon, ttl),
                     place = (double)arrival.position / trace->count;
        if (arrival.witness == WITNESS_NONE) {
            const bool is_hit = history_time_left(trace, 0, arrival, cache) > 0;
            guesses.blind_hits += is_hit * fmin(reach, 1);
            guesses.blind_misses +=
                !is_hit && place < reach ? fmin(pow(reach / BLIND_REACH, 2), 1) : 0;
        }
        guesses.beyond_horizon += arrival.gap >= cache.horizon && place < ttl;
        if (arrival.witness == WITNESS_NONE || reach <= 1 || arrival.gap <= 1)
            continue;
        const bool is_absent = arrival.witness == WITNESS_ABSENT;
        if (is_absent ? reach <= known : reach >= history->longest_held)
            continue; /* the status settles it */
        if (history_time_left(trace, 0, arrival, cache) > 0)
            guesses.hits += is_absent || arrival.gap >= pow(reach, 1 / DOUBT);
        else if (arrival.gap >= reach || arrival.has_faded)
            guesses.misses +=
                arrival.gap < (is_absent ? known * pow(reach / known, DOUBT) : pow(reach, DOUBT));
    }
    return guesses;
}

/* The exponent and the top two bits of the fraction. */
static size_t bucket_of(float gap) {
    uint32_t bits;
    memcpy(&bits, &gap, sizeof bits);
    const int bucket = (int)(bits >> 21) - 127 * BUCKETS_PER_OCTAVE + BUCKET_OF_ONE;
    return bucket < 0 ? 0 : min_size((uint64_t)bucket, BUCKETS - 1);
}

static double bucket_end(size_t bucket) {
    const size_t next = bucket + 1;
    return ldexp(1 + (double)(next % BUCKETS_PER_OCTAVE) / BUCKETS_PER_OCTAVE,
                 ((int)next - (int)(next % BUCKETS_PER_OCTAVE) - BUCKET_OF_ONE) /
                     BUCKETS_PER_OCTAVE);
}

static Witness witness_at(const Trace *trace, uint32_t position) {
    const CacheStatus status = trace_status_at(trace, position);
    return cache_status_had_copy(status) ? WITNESS_HELD
           : status == CACHE_MISS        ? WITNESS_ABSENT
                                         : WITNESS_NONE;
}

/* A repeat shows whether the log's cache keeps a key over such a gap, unless it may have expired.
 */
static void note_status(Inference *all, KeyUses *key, uint32_t position) {
    const Trace *trace = all->trace;
    const Witness witness = witness_at(trace, position);
    const bool is_hit = cache_status_is_hit(trace_status_at(trace, position));
    all->has_statuses |= witness != WITNESS_NONE;
    all->logs_expiry |= witness == WITNESS_HELD && !is_hit;
    const bool was_stored =
        (uint64_t)key->count[0] + key->count[1] > all->present.description->min_uses;
    if (key->loaded && was_stored && witness != WITNESS_NONE &&
        trace_time_at(trace, position) - trace_time_at(trace, key->loaded - 1) <
            ttl_at(trace, key->loaded - 1, all->present.description)) {
        const float gap = (float)(position - key->last) / (float)trace->count;
        all->held_less_absent[bucket_of(gap)] += witness == WITNESS_HELD ? 1 : -1;
    }
    key->loaded = is_hit ? key->loaded : position + 1;
}

static bool count_uses(Job *job, Inference *all) {
    const Trace *trace = all->trace;
    for (uint32_t i = 0; i < trace->count && job_step(job, i); i++) {
        if (i + 16 < trace->count)
            __builtin_prefetch(&all->uses[trace->ids[i + 16]]);
        if (trace_op_at(trace, i) == OP_PASS)
            continue;
        KeyUses *key = &all->uses[trace->ids[i]];
        const bool half = i >= trace->count / 2;
        if (key->count[half]++ == 0)
            bitmap_set(all->firsts, i);
        key->slices |= (uint8_t)(1 << (uint64_t)i * SLICES / trace->count);
        if (trace->observed)
            note_status(all, key, i);
        key->last = i;
    }
    bitmap_set(all->firsts, trace->count);
    return job_ok(job);
}

static size_t family_of(const Trace *trace, KeyId id) {
    return trace->rules && trace->rules->family_of ? trace->rules->family_of[id] : 0;
}

/* How many slices apart a key's two slices are: 0 if it has just one, and -1 if it has more. */
static int slices_apart(unsigned slices) {
    const int count = __builtin_popcount(slices);
    return count == 0 || count > 2 ? -1 : 31 - __builtin_clz(slices) - __builtin_ctz(slices);
}

/* Keys in two slices count toward b only if those are half the trace apart, as 10 of the 28 pairs
 * are. For b from 0.5 to 1, a given pair is 6.6 / b times rarer than a given single slice.
 *
 * Steady requests make all pairs equally common. Where content fades, the 6 pairs that are furthest
 * apart are rarer than the 11 that are 2 or 3 slices apart, which is 0.4 of the trace closer. */
static bool find_decay(Job *job, Inference *all) {
    const double pair_weight = 6.6 * SLICES / 10;
    double *once = memory_allocate(job, FAMILIES_MAX, sizeof *once);
    double *twice = all->decay = memory_allocate(job, FAMILIES_MAX, sizeof *twice);
    if (!once || !twice)
        return false;
    double keys[SLICES] = {0}; /* by slices_apart() */
    for (KeyId id = 0; id < all->trace->keys.count; id++) {
        const int apart = slices_apart(all->uses[id].slices);
        if (apart < 0)
            continue;
        keys[apart]++;
        once[family_of(all->trace, id)] += apart == 0;
        twice[family_of(all->trace, id)] += apart >= SLICES / 2 ? pair_weight : 0;
    }
    const double near = keys[2] + keys[3], far = keys[5] + keys[6] + keys[7];
    const double pooled = pair_weight * (keys[4] + far) / fmax(keys[0], 1);
    for (size_t i = 0; i < FAMILIES_MAX; i++)
        all->decay[i] = (twice[i] + POOLED_KEYS * pooled) / (once[i] + POOLED_KEYS);
    all->fading = LEAST_FADING + fmax(log((near / 11 + 1) / (far / 6 + 1)) / 0.4, 0);
    memory_free(job, once);
    return true;
}

/* The requests at a steady rate that would occur in as many slices as the key does. */
static uint16_t steady_requests(const KeyUses *key) {
    static const uint16_t for_slices[SLICES + 1] = {0, 1, 2, 3, 5, 8, 12, 24, UINT16_MAX};
    return (uint16_t)min_u64((uint64_t)key->count[0] + key->count[1],
                             for_slices[__builtin_popcount(key->slices)]);
}

/* Moves on to a row in `firsts`. False at the end, or if the job must stop. */
static bool next_first(Job *job, const Inference *all, uint32_t *position) {
    const uint32_t from = *position;
    *position = bitmap_find(all->firsts, from);
    return *position < all->trace->count &&
           (from / JOB_STRIDE == (*position + 1) / JOB_STRIDE || job_advance(job, JOB_STRIDE));
}

/* Whether a row in `firsts` is an arrival in a replay from `begin`. If so, this fills in all of it
 * that is not drawn. */
static bool find_arrival(const Inference *all, uint32_t begin, uint32_t position,
                         Arrival *arrival) {
    const Trace *trace = all->trace;
    const KeyUses *key = &all->uses[trace->ids[position]];
    const bool is_repeat =
        begin < trace->count / 2 && position >= trace->count / 2 && key->count[0] > 0;
    if (is_repeat || trace_op_at(trace, position) != OP_GET)
        return false;
    *arrival = (Arrival){position, .requests = steady_requests(key),
                         .witness = witness_at(trace, position) & 3};
    const double later = (double)(trace->count - position) / (trace->count - begin);
    const double count = (double)key->count[1] + (begin > 0 ? 0 : key->count[0]);
    return arrival->witness == WITNESS_HELD || count < 2 || pow(later, count) >= NEW_KEY_CHANCE;
}

static void draw(const Inference *all, uint32_t begin, Arrival *arrival, uint64_t *random) {
    const Trace *trace = all->trace;
    const uint64_t bits = random_next(random);
    const double chance = ((double)(bits >> 32) + 0.5) * 0x1p-32;
    const double shape =
        arrival->requests - 1 + all->decay[family_of(trace, trace->ids[arrival->position])];
    const double before = shape > 0 ? fmin(pow(chance, -1 / shape) - 1, 1e30) : INFINITY;
    arrival->gap = (float)((double)(arrival->position - begin) / trace->count + before);
    arrival->phase = (uint8_t)bits;
    arrival->luck = bits >> 24 & 31;
    arrival->has_faded = arrival->gap > 1 && (double)(bits >> 8 & 0xffff) * 0x1p-16 >=
                                                 exp(all->fading * (1 - arrival->gap));
}

/* Whether the present cache would have logged the status that it did. */
static bool explains_status(const Inference *all, uint32_t begin, Arrival arrival) {
    const Trace *trace = all->trace;
    const double ttl = ttl_at(trace, arrival.position, all->present.description);
    const bool is_fresh = time_left(trace, begin, arrival, ttl) > 0;
    const Retention present = {all->present.description, all->history->present_horizon};
    const bool is_held =
        arrival.gap < present.horizon && !arrival.has_faded && was_admitted(arrival, present);
    if (arrival.witness == WITNESS_HELD)
        return is_held && arrival.gap < all->history->longest_held &&
               is_fresh == cache_status_is_hit(trace_status_at(trace, arrival.position));
    return arrival.witness == WITNESS_NONE || !is_held || (!is_fresh && !all->logs_expiry);
}

/* False if the key is to be taken for a new one. */
static bool draw_to_fit(const Inference *all, uint32_t begin, Arrival *arrival) {
    uint64_t random = hash_mix(arrival->position) + begin;
    for (int i = 0; i < DRAWS_MAX; i++) {
        draw(all, begin, arrival, &random);
        if (explains_status(all, begin, *arrival))
            return true;
    }
    arrival->gap = (float)fmin(arrival->gap, 0.99 * fmin(all->history->longest_held, 1e30));
    arrival->has_faded = false;
    arrival->luck = 0;
    arrival->witness = WITNESS_FRESH;
    return cache_status_is_hit(trace_status_at(all->trace, arrival->position));
}

static bool draw_arrivals(Job *job, const Inference *all, uint32_t begin, Arrivals *arrivals) {
    Arrival *each = memory_resize(job, NULL, all->trace->keys.count + 1, sizeof *each);
    uint32_t count = 0;
    for (uint32_t i = begin; each && next_first(job, all, &i); i++)
        count += find_arrival(all, begin, i, &each[count]) && draw_to_fit(all, begin, &each[count]);
    *arrivals =
        (Arrivals){each ? memory_resize(job, each, count, sizeof *each) : NULL, count, begin};
    return job_ok(job);
}

/* The gap that best separates the repeats that were held from those that were absent. It is 1 if
 * the log's cache kept keys for as long as the log can show. */
static double horizon_by_repeats(const Inference *all) {
    int64_t absent_beyond = 0, most = 0;
    double horizon = 1;
    for (size_t bucket = BUCKET_OF_ONE; bucket-- > 1;) {
        absent_beyond -= all->held_less_absent[bucket];
        if (absent_beyond > most) {
            most = absent_beyond;
            horizon = bucket_end(bucket - 1);
        }
    }
    return horizon;
}

/* The horizon, from 1 up, at which as many first requests would hit as really did. */
static double horizon_by_arrivals(Job *job, const Inference *all) {
    const Trace *trace = all->trace;
    uint32_t would_hit[BUCKETS] = {0};
    int64_t hits = 0;
    uint64_t random = 0;
    for (uint32_t i = 0; next_first(job, all, &i); i++) {
        Arrival arrival;
        if (!find_arrival(all, 0, i, &arrival) || arrival.witness == WITNESS_NONE)
            continue;
        draw(all, 0, &arrival, &random);
        hits += cache_status_is_hit(trace_status_at(trace, i));
        would_hit[bucket_of(arrival.gap)] +=
            !arrival.has_faded &&
            time_left(trace, 0, arrival, ttl_at(trace, i, all->present.description)) > 0;
    }
    size_t bucket = 0;
    while (bucket < BUCKETS - 1 && (hits -= would_hit[bucket]) > 0)
        bucket++;
    return fmax(bucket_end(bucket), 1);
}

/* A cache may hold less than its size allows, because it has not run for long or old content is no
 * longer asked for. So the keys that it did hold may have shorter gaps than its horizon. */
static void find_horizons(Job *job, const Inference *all) {
    const bool is_known = all->present.horizon >= 0;
    const double horizon = is_known ? all->present.horizon : horizon_by_repeats(all);
    const double matched = horizon < 1 ? horizon : horizon_by_arrivals(job, all);
    all->history->present_horizon = is_known ? horizon : matched;
    all->history->longest_held = fmin(all->history->present_horizon, matched);
}

History *history_draw(Job *job, const Trace *trace, Retention present) {
    Inference all = {trace, present, memory_allocate(job, trace->keys.count, sizeof(KeyUses)),
                     bitmap_allocate(job, trace->count),
                     .history = memory_allocate(job, 1, sizeof(History))};
    job_stage(job, "measuring", 3 * (uint64_t)trace->count);
    if (!all.uses || !all.firsts || !all.history || !count_uses(job, &all) ||
        !find_decay(job, &all))
        return NULL;
    if (all.has_statuses)
        find_horizons(job, &all);
    if (!draw_arrivals(job, &all, 0, &all.history->from_start) ||
        !draw_arrivals(job, &all, trace->count / 2, &all.history->from_middle))
        return NULL;
    memory_free(job, all.uses);
    memory_free(job, all.firsts);
    memory_free(job, all.decay);
    return all.history;
}
