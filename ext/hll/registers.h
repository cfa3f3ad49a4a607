/* A sketch's 2^precision registers, a byte each.
 *
 * The low `precision` bits of a hash pick a register, which keeps the largest 1 + trailing zeros
 * of the other bits. Zero means that no hash has picked it. */
#ifndef LRUBLOOM_HLL_REGISTERS_H
#define LRUBLOOM_HLL_REGISTERS_H

#include "base/bytes.h"

enum { HLL_PRECISION_MIN = 4, HLL_PRECISION_DEFAULT = 14, HLL_PRECISION_MAX = 18 };

/* Any value fits this many bits. */
enum { REGISTER_BITS = 6, REGISTER_VALUES = 1 << REGISTER_BITS };

static inline uint32_t register_count(int precision) {
    return UINT32_C(1) << precision;
}

static inline uint8_t register_value_max(int precision) {
    return (uint8_t)(65 - precision);
}

static inline uint32_t register_index(uint64_t hashed, int precision) {
    return (uint32_t)hashed & (register_count(precision) - 1);
}

static inline uint8_t register_value(uint64_t hashed, int precision) {
    return (uint8_t)(1 + __builtin_ctzll(hashed >> precision | UINT64_C(1) << (64 - precision)));
}

static inline void register_raise(uint8_t *at, uint8_t value) {
    *at = *at > value ? *at : value;
}

static inline void registers_add(uint8_t *registers, int precision, uint64_t hashed) {
    register_raise(&registers[register_index(hashed, precision)],
                   register_value(hashed, precision));
}

/* Raises `into` as the hashes behind `from` would have. `from` has the same precision or more. */
void registers_merge(uint8_t *restrict into, int precision, const uint8_t *restrict from,
                     int from_precision);

/* How many registers hold each value. */
typedef struct Histogram {
    uint32_t of[REGISTER_VALUES];
} Histogram;

Histogram registers_histogram(const uint8_t *registers, int precision);

#endif
