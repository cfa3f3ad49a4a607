/* A key's numbers are its XXH3, then the SplitMix64 stream which that seeds. Each, scaled from
 * 2^64 down to m, is a position, and with its halves swapped is the next. Unlike sha256's even
 * steps these are as good as independent. Using a number twice saves multiplications, which are
 * what a probe waits for. */
#include "base/hash.h"
#include "bloom/schemes.h"

typedef struct PositionStream {
    uint64_t state;
    uint64_t number;
} PositionStream;

/* Called with i = 0, 1, 2 and so on. */
ALWAYS_INLINE uint64_t next_position(PositionStream *stream, uint64_t i, uint64_t m) {
    uint64_t number = stream->number;
    stream->number = i % 2 == 0 ? number << 32 | number >> 32 : random_next(&stream->state);
    return (uint64_t)((Uint128)number * m >> 64);
}

void bloom_xxh3_add_hash(BloomShape shape, uint8_t *bits, uint64_t hash) {
    PositionStream stream = {hash, hash};
#pragma GCC unroll 2
    for (uint32_t i = 0; i < shape.k; i++)
        bit_set(bits, next_position(&stream, i, shape.m));
}

void bloom_xxh3_add(BloomShape shape, uint8_t *bits, Bytes key) {
    bloom_xxh3_add_hash(shape, bits, hash_xxh3(key));
}

/* A branch on one bit is a coin toss, and a wrong guess waits for that bit's cache miss before the
 * next can begin. So bits are fetched a batch at a time, without a branch. */
enum { BATCH = 8 };

bool bloom_xxh3_contains(BloomShape shape, const uint8_t *bits, Bytes key) {
    uint64_t hash = hash_xxh3(key);
    PositionStream stream = {hash, hash};
    unsigned all_set = 1;
    for (uint32_t left = shape.k;; left -= BATCH) {
        for (uint64_t i = 0; i < min_u64(left, BATCH); i++)
            all_set &= bit_is_set(bits, next_position(&stream, i, shape.m));
        if (left <= BATCH || !all_set)
            return all_set;
    }
}
