/* Ascending numbers below a known end, stored as their count and the gaps between them.
 *
 *     varint   count
 *     bits     for each number, a Rice code of how many were skipped before it, g:
 *              g >> k zeros, a one, and the low k bits of g
 *
 * k is floor(log2(end / count)). Whatever the numbers are, each then takes under k + 3 bits on
 * average, and random ones come within a tenth of a bit or so of their entropy. The end is at
 * most 2^48. */
#ifndef LRUBLOOM_BASE_GAPS_H
#define LRUBLOOM_BASE_GAPS_H

#include "base/bit_stream.h"
#include "base/buffer.h"

static inline int gaps_low_bits(uint32_t count, uint64_t end) {
    return count > 0 ? 63 - __builtin_clzll(end / count) : 0;
}

typedef struct GapWriter {
    BitWriter bits;
    int low_bits;
    uint64_t next; /* the least that the next number can be */
} GapWriter;

/* Nothing else may be appended to `out` until `count` numbers are written and the list ended. */
static inline bool gaps_begin_writing(GapWriter *writer, Buffer *out, uint32_t count,
                                      uint64_t end) {
    int low_bits = gaps_low_bits(count, end);
    size_t most = bytes_for_bits((uint64_t)count * (uint64_t)(low_bits + 3));
    uint8_t *at = buffer_extend(out, VARINT_SIZE_MAX + most + BIT_WRITER_SLACK);
    if (!at)
        return false;
    *writer = (GapWriter){{at + store_varint(at, count)}, low_bits};
    return true;
}

static inline void gaps_write(GapWriter *writer, uint64_t number) {
    uint64_t gap = number - writer->next;
    uint64_t low = gap & ((UINT64_C(1) << writer->low_bits) - 1);
    uint64_t zeros = gap >> writer->low_bits;
    for (; zeros >= 8; zeros -= 8)
        bits_write(&writer->bits, 0, 8);
    bits_write(&writer->bits, (low << 1 | 1) << zeros, (int)zeros + 1 + writer->low_bits);
    writer->next = number + 1;
}

static inline void gaps_end_writing(const GapWriter *writer, Buffer *out) {
    out->size = (size_t)(bits_end(&writer->bits) - out->data);
}

typedef struct GapReader {
    BitReader bits;
    int low_bits;
    uint64_t next;
    uint32_t count;
    uint64_t end;
} GapReader;

/* False if the count is cut short, or is over `count_max`, which is at most `end`. */
static inline bool gaps_begin_reading(GapReader *reader, Bytes list, uint32_t count_max,
                                      uint64_t end) {
    uint64_t count;
    if (!take_varint(&list, &count) || count > count_max)
        return false;
    *reader = (GapReader){{list}, gaps_low_bits((uint32_t)count, end), 0, (uint32_t)count, end};
    return true;
}

/* False if the number would not be below the end. That is also how endless zeros stop. */
static inline bool gaps_read(GapReader *reader, uint64_t *number) {
    uint64_t sum = reader->next;
    uint32_t ahead;
    while ((ahead = bits_peek(&reader->bits)) == 0) {
        reader->bits.position += 32;
        sum += UINT64_C(32) << reader->low_bits;
        if (sum >= reader->end)
            return false;
    }
    uint64_t zeros = (uint64_t)__builtin_ctz(ahead);
    uint64_t low_at = reader->bits.position + zeros + 1;
    uint64_t word = load_le64_padded(reader->bits.bytes, (size_t)(low_at / 8)) >> low_at % 8;
    reader->bits.position = low_at + (uint64_t)reader->low_bits;
    sum += zeros << reader->low_bits | (word & ((UINT64_C(1) << reader->low_bits) - 1));
    *number = sum;
    reader->next = *number + 1;
    return sum < reader->end;
}

#endif
