#include "bloom/schemes.h"

#include "base/hash.h"

void bloom_sha256_add(BloomShape shape, uint8_t *bits, Bytes key) {
    BloomWalk walk = bloom_sha256_walk(key, shape.m);
    for (uint32_t i = 0; i < shape.k; i++)
        bit_set(bits, bloom_walk_next(&walk));
}

bool bloom_sha256_contains(BloomShape shape, const uint8_t *bits, Bytes key) {
    BloomWalk walk = bloom_sha256_walk(key, shape.m);
    for (uint32_t i = 0; i < shape.k; i++)
        if (!bit_is_set(bits, bloom_walk_next(&walk)))
            return false;
    return true;
}

/* Under xxh3, a key's numbers are its XXH3, then the SplitMix64 stream which that seeds. Each,
 * scaled from 2^64 down to m, is a position, and with its halves swapped is the next. Unlike
 * sha256's even steps these are as good as independent. Using a number twice saves multiplications,
 * which are what a probe waits for. */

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

/* Parquet's split-block filter. The high half of the key's XXH64 picks a block of eight
 * little-endian 32-bit words, and the low half, times a salt for each word, one bit in each. */

static const uint32_t salts[PARQUET_WORDS] = {0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d,
                                              0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31};

typedef struct Place {
    uint64_t block_at; /* in bytes */
    uint32_t pattern;
} Place;

ALWAYS_INLINE Place place_of(BloomShape shape, Bytes key) {
    uint64_t hash = XXH64(key.data, key.size, 0);
    uint64_t block = (hash >> 32) * (shape.m / PARQUET_BLOCK_BITS) >> 32;
    return (Place){block * PARQUET_BLOCK_SIZE, (uint32_t)hash};
}

static uint32_t position_in_block(Place place, uint32_t word) {
    return 32 * word + (place.pattern * salts[word] >> 27);
}

void bloom_parquet_add_portable(BloomShape shape, uint8_t *bits, Bytes key) {
    Place place = place_of(shape, key);
    for (uint32_t word = 0; word < PARQUET_WORDS; word++)
        bit_set(bits + place.block_at, position_in_block(place, word));
}

bool bloom_parquet_contains_portable(BloomShape shape, const uint8_t *bits, Bytes key) {
    Place place = place_of(shape, key);
    bool all_set = true;
    for (uint32_t word = 0; word < PARQUET_WORDS; word++)
        all_set &= bit_is_set(bits + place.block_at, position_in_block(place, word));
    return all_set;
}

#ifdef __x86_64__
#include <immintrin.h>
#define AVX2 __attribute__((target("avx2")))

AVX2 static __m256i block_mask(Place place) {
    __m256i products = _mm256_mullo_epi32(_mm256_set1_epi32((int)place.pattern),
                                          _mm256_loadu_si256((const void *)salts));
    return _mm256_sllv_epi32(_mm256_set1_epi32(1), _mm256_srli_epi32(products, 27));
}

AVX2 static void add_avx2(BloomShape shape, uint8_t *bits, Bytes key) {
    Place place = place_of(shape, key);
    void *block = bits + place.block_at;
    _mm256_storeu_si256(block, _mm256_or_si256(_mm256_loadu_si256(block), block_mask(place)));
}

AVX2 static bool contains_avx2(BloomShape shape, const uint8_t *bits, Bytes key) {
    Place place = place_of(shape, key);
    const void *block = bits + place.block_at;
    return _mm256_testc_si256(_mm256_loadu_si256(block), block_mask(place));
}
#endif

void bloom_parquet_add(BloomShape shape, uint8_t *bits, Bytes key) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) {
        add_avx2(shape, bits, key);
        return;
    }
#endif
    bloom_parquet_add_portable(shape, bits, key);
}

bool bloom_parquet_contains(BloomShape shape, const uint8_t *bits, Bytes key) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return contains_avx2(shape, bits, key);
#endif
    return bloom_parquet_contains_portable(shape, bits, key);
}
