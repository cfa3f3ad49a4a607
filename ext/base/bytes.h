/* Borrowed byte strings, and integers in a fixed byte order. */
#ifndef LRUBLOOM_BASE_BYTES_H
#define LRUBLOOM_BASE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* For the few functions that must be inlined into a caller's loop. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* The longest key, and the longest line of a file. */
enum { KEY_SIZE_MAX = 1 << 20 };

__extension__ typedef unsigned __int128 Uint128;

/* A view of bytes that someone else owns. They need not end in a NUL, and may hold one. */
typedef struct Bytes {
    const uint8_t *data;
    size_t size;
} Bytes;

static inline Bytes bytes_of_text(const char *text) {
    return (Bytes){(const uint8_t *)text, strlen(text)};
}

/* All but the first `count` bytes, which must exist. C forbids adding even 0 to NULL. */
static inline Bytes bytes_after(Bytes bytes, size_t count) {
    return (Bytes){count > 0 ? bytes.data + count : bytes.data, bytes.size - count};
}

static inline bool bytes_equal(Bytes a, Bytes b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* Unlike strchr(), this finds no NUL in the set. */
static inline bool byte_is_among(uint8_t byte, const char *set) {
    return byte != 0 && strchr(set, byte);
}

/* For qsort() on pointers to text. A run of digits counts as a number: log.2 precedes log.10. */
int compare_naturally(const void *left, const void *right);

/* Whether `bytes` spell `word` in any ASCII letter case. */
bool bytes_match(Bytes bytes, const char *word);

/* Without ASCII white space at either end. */
Bytes bytes_trim(Bytes bytes);

/* The length of the printable UTF-8 character that `bytes` begin with, or 0. They are not empty. */
size_t bytes_printable_size(Bytes bytes);

/* A user's bytes made fit for a message: in quotes, cut short, odd bytes as \xNN. Hosts such as
 * Python cannot raise a message that is not valid UTF-8. */
typedef struct Quoted {
    char text[96];
} Quoted;
Quoted bytes_quote(Bytes bytes);

/* A size_t has 32 bits in WebAssembly. The lesser of a count and a size always fits one. */
static inline size_t min_size(uint64_t count, size_t size) {
    return count < size ? (size_t)count : size;
}

static inline size_t max_size(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline uint64_t min_u64(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

/* The smallest power of two that is at least `least`. */
static inline uint64_t power_of_two_from(uint64_t least) {
    return least <= 1 ? 1 : (uint64_t)2 << (63 - __builtin_clzll(least - 1));
}

/* Between the machine's byte order and little-endian, in either direction. */
#define LITTLE_ENDIAN_OF(bits, x)                                                                  \
    (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? (x) : __builtin_bswap##bits(x))

static inline uint32_t load_le32(const uint8_t *at) {
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return LITTLE_ENDIAN_OF(32, value);
}

static inline uint64_t load_le64(const uint8_t *at) {
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return LITTLE_ENDIAN_OF(64, value);
}

static inline uint64_t load_be64(const uint8_t *at) {
    return __builtin_bswap64(load_le64(at));
}

static inline void store_le32(uint8_t *at, uint32_t value) {
    value = LITTLE_ENDIAN_OF(32, value);
    memcpy(at, &value, sizeof value);
}

static inline void store_le64(uint8_t *at, uint64_t value) {
    value = LITTLE_ENDIAN_OF(64, value);
    memcpy(at, &value, sizeof value);
}

/* A varint is base 128, low group first, with the top bit set on every byte but the last. */
enum { VARINT_SIZE_MAX = 10 };

/* Returns the number of bytes written. */
static inline size_t store_varint(uint8_t *at, uint64_t value) {
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        at[size++] = (uint8_t)(value | 0x80);
    at[size++] = (uint8_t)value;
    return size;
}

/* Takes a varint off the front of `rest`. False if it is cut short or exceeds 64 bits. */
static inline bool take_varint(Bytes *rest, uint64_t *value) {
    uint64_t sum = 0;
    for (size_t i = 0; i < rest->size && i < VARINT_SIZE_MAX; i++) {
        uint8_t byte = rest->data[i];
        sum |= (uint64_t)(byte & 0x7f) << (7 * i);
        if (byte < 0x80) {
            *value = sum;
            *rest = bytes_after(*rest, i + 1);
            return i < VARINT_SIZE_MAX - 1 || byte <= 1;
        }
    }
    return false;
}

#endif
