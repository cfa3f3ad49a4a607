/* Fields of any width, packed from the lowest bit of each byte upwards. */
#ifndef LRUBLOOM_BASE_BIT_STREAM_H
#define LRUBLOOM_BASE_BIT_STREAM_H

#include "base/bytes.h"

/* The little-endian word at any offset, as if zeros followed the bytes. */
static inline uint64_t load_le64_padded(Bytes bytes, size_t offset) {
    if (offset + 8 <= bytes.size)
        return load_le64(bytes.data + offset);
    uint64_t word = 0;
    for (size_t end = bytes.size; end > offset; end--)
        word = word << 8 | bytes.data[end - 1];
    return word;
}

static inline size_t bytes_for_bits(uint64_t bits) {
    return (size_t)((bits + 7) / 8);
}

/* Reading past the end gives zeros, so one bits_are_finished() can check a run of reads. */
typedef struct BitReader {
    Bytes bytes;
    uint64_t position;
} BitReader;

static inline uint32_t bits_peek(const BitReader *reader) {
    return (uint32_t)(load_le64_padded(reader->bytes, (size_t)(reader->position / 8)) >>
                      reader->position % 8);
}

/* `width` is at most 32. */
static inline uint32_t bits_read(BitReader *reader, int width) {
    uint32_t field = (uint32_t)(bits_peek(reader) & ((UINT64_C(1) << width) - 1));
    reader->position += (uint64_t)width;
    return field;
}

/* Whether the reads ended in the last byte, and zeros fill the rest of it. */
static inline bool bits_are_finished(const BitReader *reader) {
    return bytes_for_bits(reader->position) == reader->bytes.size && bits_peek(reader) == 0;
}

/* Writes whole words, so its memory must extend BIT_WRITER_SLACK bytes past the last field. */
typedef struct BitWriter {
    uint8_t *at;
    uint64_t pending; /* the bits of the byte at `at` */
    int pending_count;
} BitWriter;

enum { BIT_WRITER_SLACK = 8 };

/* `field` must fit `width` bits, which are at most 56. */
static inline void bits_write(BitWriter *writer, uint64_t field, int width) {
    uint64_t word = writer->pending | field << writer->pending_count;
    int count = writer->pending_count + width;
    uint8_t *at = writer->at;
    *writer = (BitWriter){at + (count >> 3), word >> (count & ~7), count & 7};
    store_le64(at, word);
}

/* Just past the last byte that holds a field. */
static inline uint8_t *bits_end(const BitWriter *writer) {
    return writer->at + (writer->pending_count > 0);
}

#endif
