/* What a key adds to used_memory, apart from its place in the tables. The sizes of the parts are
 * from the servers' source, and were checked by storing and deleting keys of each length.
 *
 *   Redis 7   [entry 24]  [key]  [object 16 | value]   and another entry if it has a TTL
 *   Redis 8   [deadline 8 | object 16 | 1 | key | value]
 *   Valkey    [object 8 | deadline 8 | 1 | key | value]
 *
 * Each pair of brackets is one allocation. A longer value has its own, and Valkey's object then
 * takes 16 bytes too. An integer lies in the object itself. */
#include "servers/redis/settings.h"

enum {
    ENTRY_BYTES = 24,   /* pointers to the key, the value and the next entry */
    POINTER_BYTES = 8,  /* which Valkey drops from an object that holds its value */
    DEADLINE_BYTES = 8, /* in milliseconds */
    EMBEDDED_EXTRA = 4, /* the header and the NUL of a value inside its object */

    /* A value shares its object's allocation if that stays within this. */
    REDIS_EMBEDDED_MAX = 64,
    VALKEY_EMBEDDED_MAX = 128,

    LONG_KEY = 128,          /* from this length a key has room for a deadline in any case */
    INTEGER_DIGITS_MAX = 20, /* of 64 bits, with the sign */
    SHARED_DIGITS_MAX = 4,   /* Redis 7 has ready objects for the integers below 10,000 */
};

/* jemalloc's size classes: 8, multiples of the quantum, and then four to each doubling. */
static uint64_t allocation_size(const RedisBuild *build, uint64_t size) {
    if (size <= 8)
        return 8;
    const uint64_t step = max_u64(build->quantum, power_of_two_from(size) / 8);
    return (size + step - 1) & ~(step - 1);
}

/* A string has a header wide enough for its length, and a NUL. */
static uint64_t string_size(uint64_t length) {
    const uint64_t header = length < 1 << 5 ? 1 : length < 1 << 8 ? 3 : length < 1 << 16 ? 5 : 9;
    return header + length + 1;
}

uint64_t string_footprint(const RedisBuild *build, uint64_t length) {
    return allocation_size(build, string_size(length));
}

static uint64_t separate_key_footprint(const RedisSettings *settings, uint64_t key, uint64_t value,
                                       bool has_ttl, bool is_integer) {
    const RedisBuild *build = settings->build;
    const uint64_t entries =
        allocation_size(build, ENTRY_BYTES) * (has_ttl ? 2 : 1) + string_footprint(build, key);
    if (is_integer) {
        /* LRU and LFU keep a clock in each object, so objects cannot be shared. */
        const bool has_clock = settings->ranking == RANK_LRU || settings->ranking == RANK_LFU;
        return entries + (has_clock || value > SHARED_DIGITS_MAX ? OBJECT_BYTES : 0);
    }
    const uint64_t embedded = OBJECT_BYTES + EMBEDDED_EXTRA + value;
    return entries + (embedded <= REDIS_EMBEDDED_MAX
                          ? allocation_size(build, embedded)
                          : OBJECT_BYTES + string_footprint(build, value));
}

uint64_t key_footprint(const RedisSettings *settings, uint64_t key, uint64_t value, bool has_ttl) {
    const RedisBuild *build = settings->build;
    const bool is_integer = settings->has_integers && value > 0 && value <= INTEGER_DIGITS_MAX;
    if (build->layout == LAYOUT_REDIS_7)
        return separate_key_footprint(settings, key, value, has_ttl, is_integer);
    const uint64_t deadline = has_ttl || key >= LONG_KEY ? DEADLINE_BYTES : 0;
    const uint64_t object = OBJECT_BYTES + deadline + 1 + string_size(key);
    if (is_integer)
        return allocation_size(build, object);
    const uint64_t embedded = object + EMBEDDED_EXTRA + value;
    if (build->layout == LAYOUT_REDIS_8 && embedded - deadline <= REDIS_EMBEDDED_MAX)
        return allocation_size(build, embedded);
    if (build->layout == LAYOUT_VALKEY && embedded - POINTER_BYTES <= VALKEY_EMBEDDED_MAX)
        return allocation_size(build, embedded - POINTER_BYTES);
    return allocation_size(build, object) + string_footprint(build, value);
}

/* Redis 7 counts a key's entry unrounded, and leaves out the entry for its TTL. */
uint64_t value_size_of_usage(const RedisSettings *settings, uint64_t key, uint64_t usage,
                             bool has_ttl) {
    if (settings->build->layout == LAYOUT_REDIS_7) {
        usage += allocation_size(settings->build, ENTRY_BYTES) - ENTRY_BYTES;
        has_ttl = false;
    }
    uint64_t longest = 0; /* that takes no more */
    for (uint64_t step = UINT64_C(1) << 40; step > 0; step /= 2)
        longest += key_footprint(settings, key, longest + step, has_ttl) <= usage ? step : 0;
    return longest + (key_footprint(settings, key, longest, has_ttl) +
                          key_footprint(settings, key, longest + 1, has_ttl) <
                      2 * usage);
}
