/* Parquet's split-block filter. The high half of the key's XXH64 picks a block of eight
 * little-endian 32-bit words, and the low half, times a salt for each word, one bit in each. */
#include "base/hash.h"
#include "bloom/schemes.h"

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
