#include "base/murmur.h"

#include "base/bit_stream.h"

uint64_t murmur2_64a(Bytes bytes, uint64_t seed) {
    const uint64_t multiplier = 0xc6a4a7935bd1e995;
    uint64_t hash = seed ^ bytes.size * multiplier;
    size_t at = 0;
    for (; at + 8 <= bytes.size; at += 8) {
        uint64_t word = load_le64(bytes.data + at) * multiplier;
        hash = (hash ^ (word ^ word >> 47) * multiplier) * multiplier;
    }
    if (at < bytes.size)
        hash = (hash ^ load_le64_padded(bytes, at)) * multiplier;
    hash = (hash ^ hash >> 47) * multiplier;
    return hash ^ hash >> 47;
}

static uint64_t rotate_left(uint64_t word, int bits) {
    return word << bits | word >> (64 - bits);
}

static uint64_t stir_first(uint64_t word) {
    return rotate_left(word * 0x87c37b91114253d5, 31) * 0x4cf5ad432745937f;
}

static uint64_t stir_second(uint64_t word) {
    return rotate_left(word * 0x4cf5ad432745937f, 33) * 0x87c37b91114253d5;
}

static uint64_t avalanche(uint64_t word) {
    word = (word ^ word >> 33) * 0xff51afd7ed558ccd;
    word = (word ^ word >> 33) * 0xc4ceb9fe1a85ec53;
    return word ^ word >> 33;
}

uint64_t murmur3_64(Bytes bytes) {
    uint64_t first = 0;
    uint64_t second = 0;
    size_t at = 0;
    for (; at + 16 <= bytes.size; at += 16) {
        first ^= stir_first(load_le64(bytes.data + at));
        first = (rotate_left(first, 27) + second) * 5 + 0x52dce729;
        second ^= stir_second(load_le64(bytes.data + at + 8));
        second = (rotate_left(second, 31) + first) * 5 + 0x38495ab5;
    }
    first ^= stir_first(load_le64_padded(bytes, at)) ^ bytes.size;
    second ^= stir_second(load_le64_padded(bytes, at + 8)) ^ bytes.size;
    first += second;
    second += first;
    return avalanche(first) + avalanche(second);
}
