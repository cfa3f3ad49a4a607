/* W-TinyLFU (Einziger, Friedman and Manes, 2017): a key leaving the small LRU window enters the
 * main cache only if it has been more frequent than the key it would displace. In the main cache
 * a hit moves a key from probation to the protected segment. The window does not adapt. */
#include "base/hash.h"
#include "base/memory.h"
#include "cache/containers/segments.h"
#include "cache/order.h"

/* A count-min sketch of how often each key was requested lately, with four rows of 4-bit counters.
 * A key's four counters lie in one 64-byte block, which has 32 counters of each row. */
enum { FREQUENCY_ROWS = 4, FREQUENCY_BLOCK_WORDS = 8, FREQUENCY_MAX = 15 };

typedef struct Frequencies {
    uint64_t *words;
    uint64_t blocks;
    uint64_t mask; /* of the real cache's blocks, which a sample folds onto its fewer ones */
    int mask_bits;
    uint64_t increments, period;
} Frequencies;

/* Each row is four times as wide as the capacity, rounded up to a power of two. For a sample it is
 * the real capacity that is rounded, so that the counters are as crowded as the real cache's. */
static inline bool frequencies_start(Job *job, Frequencies *sketch, uint64_t capacity,
                                     double scale) {
    const size_t block_size = FREQUENCY_BLOCK_WORDS * sizeof *sketch->words;
    const uint64_t real_capacity = min_u64(round_to_count((double)capacity / scale), UINT32_MAX);
    const uint64_t real_blocks = max_u64(power_of_two_from(real_capacity) / 8, 1);
    *sketch = (Frequencies){.blocks = max_u64(round_to_count(scale * (double)real_blocks), 1),
                            .mask = real_blocks - 1,
                            .mask_bits = __builtin_ctzll(real_blocks),
                            .period = 10 * capacity};
    uint64_t *words = memory_allocate(job, sketch->blocks + 1, block_size);
    if (words)
        sketch->words = words + -(uintptr_t)words % block_size / sizeof *words;
    return words;
}

static inline uint64_t frequency_hash(KeyId id) {
    return hash_mix((uint64_t)id + 1);
}

static inline uint64_t *frequency_block(const Frequencies *sketch, uint64_t hash) {
    const uint64_t block = (hash >> 32 & sketch->mask) * sketch->blocks >> sketch->mask_bits;
    return sketch->words + block * FREQUENCY_BLOCK_WORDS;
}

/* A byte of the hash for each row picks one of its two words, and a counter there. */
static inline uint64_t *frequency_word(uint64_t *block, uint64_t hash, unsigned row) {
    return &block[2 * row + (hash >> (8 * row + 4) & 1)];
}

static inline unsigned frequency_shift(uint64_t hash, unsigned row) {
    return 4 * (hash >> 8 * row & 15);
}

static inline uint64_t frequency_of(const Frequencies *sketch, KeyId id) {
    uint64_t hash = frequency_hash(id);
    uint64_t *block = frequency_block(sketch, hash);
    uint64_t least = FREQUENCY_MAX;
    for (unsigned row = 0; row < FREQUENCY_ROWS; row++)
        least =
            min_u64(least, *frequency_word(block, hash, row) >> frequency_shift(hash, row) & 15);
    return least;
}

static inline void frequencies_halve(Frequencies *sketch) {
    for (uint64_t i = 0; i < sketch->blocks * FREQUENCY_BLOCK_WORDS; i++)
        sketch->words[i] = sketch->words[i] >> 1 & 0x7777777777777777;
    sketch->increments /= 2;
}

/* A request that finds all four counters at their maximum does not count toward the period. */
ALWAYS_INLINE void frequency_count(Frequencies *sketch, KeyId id) {
    uint64_t hash = frequency_hash(id);
    uint64_t *block = frequency_block(sketch, hash);
    uint64_t has_risen = 0;
    for (unsigned row = 0; row < FREQUENCY_ROWS; row++) {
        uint64_t *word = frequency_word(block, hash, row);
        unsigned shift = frequency_shift(hash, row);
        uint64_t rises = (*word >> shift & 15) != FREQUENCY_MAX;
        *word += rises << shift;
        has_risen |= rises;
    }
    sketch->increments += has_risen;
    if (sketch->increments == sketch->period)
        frequencies_halve(sketch);
}

enum { WINDOW = 1, PROBATION, PROTECTED };

struct Order {
    Segments segments;
    Frequencies sketch;
    uint64_t window_capacity, main_capacity, protected_capacity;
};

/* How many objects of the mean size the cache holds. */
static uint64_t typical_entries(const Cache *cache) {
    const Trace *trace = cache->trace;
    if (!cache->in_bytes)
        return cache->capacity;
    uint64_t rows = 0;
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < trace->count; i++) {
        bool is_object = trace_op_at(trace, i) == OP_GET || trace_op_at(trace, i) == OP_SET;
        rows += is_object;
        bytes += is_object ? (uint64_t)trace->sizes[i] : 0;
    }
    Uint128 entries = (Uint128)cache->capacity * rows / max_u64(bytes, 1);
    return entries < trace->keys.count ? (uint64_t)entries : trace->keys.count;
}

static bool start(Job *job, Order *tiny, const Cache *cache) {
    tiny->main_capacity = (uint64_t)((Uint128)cache->capacity * 99 / 100);
    tiny->window_capacity = cache->capacity - tiny->main_capacity;
    tiny->protected_capacity = (uint64_t)((Uint128)tiny->main_capacity * 8 / 10);
    return segments_start(job, &tiny->segments, cache) &&
           frequencies_start(job, &tiny->sketch, max_u64(typical_entries(cache), 1), cache->scale);
}

ALWAYS_INLINE void miss(Order *tiny, Use use) {
    frequency_count(&tiny->sketch, use.id);
}

ALWAYS_INLINE void hit(Order *tiny, Use use) {
    Segments *segments = &tiny->segments;
    frequency_count(&tiny->sketch, use.id);
    unsigned found_in = segments_resize(segments, use.cache, use.id, use.growth);
    if (found_in == PROBATION) {
        segments_remove(segments, use.cache, use.id);
        segment_append(segments, use.cache, PROTECTED, use.id);
    } else {
        queue_refresh(&segments->queues[found_in], use.id);
        if (use.growth == 0)
            return;
    }
    while (segment_used(segments, PROTECTED) > tiny->protected_capacity)
        segment_pass_on(segments, use.cache, PROTECTED, PROBATION);
}

/* The key that the newcomer pushes out of the window and that the main cache has no room for. */
ALWAYS_INLINE KeyId find_candidate(Order *tiny, Use use) {
    Segments *segments = &tiny->segments;
    while (segment_used(segments, WINDOW) + use.size > tiny->window_capacity &&
           !segment_is_empty(segments, WINDOW)) {
        KeyId oldest = segment_oldest(segments, WINDOW);
        uint64_t main_used = use.cache->used - segment_used(segments, WINDOW);
        if (main_used + cache_size_of(use.cache, oldest) > tiny->main_capacity)
            return oldest;
        segment_pass_on(segments, use.cache, WINDOW, PROBATION);
    }
    return NO_KEY;
}

/* A candidate that wins stays in the window, and is compared again if more room is needed. */
ALWAYS_INLINE KeyId evict(Order *tiny, Use use) {
    Segments *segments = &tiny->segments;
    KeyId candidate = find_candidate(tiny, use);
    unsigned rivals = segment_is_empty(segments, PROBATION) ? PROTECTED : PROBATION;
    if (segment_is_empty(segments, rivals) ||
        (candidate != NO_KEY && frequency_of(&tiny->sketch, candidate) <=
                                    frequency_of(&tiny->sketch, segment_oldest(segments, rivals))))
        return segment_take(segments, use.cache, WINDOW);
    return segment_take(segments, use.cache, rivals);
}

/* A newcomer larger than the window stays there alone, so that it is a candidate in its turn. */
ALWAYS_INLINE void insert(Order *tiny, Use use) {
    Segments *segments = &tiny->segments;
    while (segment_used(segments, WINDOW) + use.size > tiny->window_capacity &&
           !segment_is_empty(segments, WINDOW))
        segment_pass_on(segments, use.cache, WINDOW, PROBATION);
    segment_append(segments, use.cache, WINDOW, use.id);
}

ALWAYS_INLINE void withdraw(Order *tiny, Use use) {
    segments_remove(&tiny->segments, use.cache, use.id);
}

ALWAYS_INLINE void prefetch(const Order *tiny, KeyId id) {
    segments_prefetch(&tiny->segments, id);
    fetch_early(frequency_block(&tiny->sketch, frequency_hash(id)));
}

static const Ordering ordering = {start, hit, miss, evict, insert, withdraw, prefetch};

#include "cache/engine.h"

const Policy tinylfu_policy = {"tinylfu", &engine_replayer, .complexity = 10};
