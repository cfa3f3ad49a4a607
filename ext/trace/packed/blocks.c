#include "trace/packed/blocks.h"

#include "base/bit_stream.h"
#include "trace/access.h"

enum { BLOCK_WORDS = 1024, SHIFT_AT = 8, WIDTH_AT = 9, HEADER_SIZE = 10, NARROW_WIDTH_MAX = 56 };

static size_t block_words(uint32_t count, size_t start) {
    return min_size(BLOCK_WORDS, count - start);
}

static size_t block_size(size_t words, size_t width) {
    return HEADER_SIZE + bytes_for_bits(words * width);
}

static bool step_block(Job *job, size_t start) {
    return (start + BLOCK_WORDS) % JOB_STRIDE != 0 || job_advance(job, 0);
}

static void write_block(Buffer *blob, const uint64_t *words, size_t count) {
    uint64_t base = words[0];
    for (size_t i = 0; i < count; i++)
        base = (int64_t)words[i] < (int64_t)base ? words[i] : base;
    uint64_t used_bits = 0;
    for (size_t i = 0; i < count; i++)
        used_bits |= words[i] - base;
    int shift = used_bits ? __builtin_ctzll(used_bits) : 0;
    int width = used_bits ? 64 - __builtin_clzll(used_bits) - shift : 0;
    width = width > NARROW_WIDTH_MAX ? 64 : width;

    uint8_t *block = buffer_extend(blob, block_size(count, (size_t)width) + BIT_WRITER_SLACK);
    if (!block)
        return;
    blob->size -= BIT_WRITER_SLACK;
    store_le64(block, base);
    block[SHIFT_AT] = (uint8_t)shift;
    block[WIDTH_AT] = (uint8_t)width;
    BitWriter writer = {block + HEADER_SIZE};
    for (size_t i = 0; i < count; i++) {
        uint64_t field = (words[i] - base) >> shift;
        if (width == 64)
            store_le64(block + HEADER_SIZE + i * sizeof field, field);
        else
            bits_write(&writer, field, width);
    }
}

void blocks_write(Buffer *blob, WordKind kind, const void *column, uint32_t count) {
    const uint8_t *items = column;
    for (size_t start = 0; start < count && step_block(blob->job, start); start += BLOCK_WORDS) {
        uint64_t words[BLOCK_WORDS] = {0};
        size_t word_count = block_words(count, start);
        for (size_t i = 0; kind <= WORD_BYTE && i < word_count; i++)
            words[i] = items[start + i];
        if (kind > WORD_BYTE)
            memcpy(words, items + start * sizeof *words, word_count * sizeof *words);
        write_block(blob, words, word_count);
    }
}

bool blocks_take(Bytes *rest, uint32_t count, Bytes *blocks) {
    *blocks = *rest;
    for (size_t start = 0; start < count; start += BLOCK_WORDS) {
        if (rest->size < HEADER_SIZE)
            return false;
        size_t width = rest->data[WIDTH_AT];
        size_t size = block_size(block_words(count, start), width);
        if (rest->data[SHIFT_AT] > 63 || (width > NARROW_WIDTH_MAX && width != 64) ||
            size > rest->size)
            return false;
        *rest = bytes_after(*rest, size);
    }
    blocks->size -= rest->size;
    return true;
}

/* Returns whether each word is at most `greatest` or is `absent`. */
ALWAYS_INLINE bool read_block(const uint8_t *block, size_t count, uint64_t greatest,
                              uint64_t absent, uint8_t *items, size_t item_size) {
    const uint64_t base = load_le64(block);
    const uint64_t scale = (uint64_t)1 << block[SHIFT_AT];
    const size_t width = block[WIDTH_AT];
    const uint64_t mask = width == 64 ? UINT64_MAX : ((uint64_t)1 << width) - 1;
    /* As a rule the header alone shows that every word is in range. */
    const bool is_in_range = base + (Uint128)mask * scale <= greatest;
    for (size_t i = 0, bit = 0; i < count; i++, bit += width) {
        uint64_t word = base + (load_le64(block + HEADER_SIZE + bit / 8) >> bit % 8 & mask) * scale;
        if (!is_in_range && word > greatest && word != absent)
            return false;
        if (item_size == 1)
            items[i] = (uint8_t)word;
        else
            memcpy(items + i * sizeof word, &word, sizeof word);
    }
    return true;
}

bool blocks_read(Job *job, Bytes blocks, WordKind kind, void *column, uint32_t count) {
    /* As words, the doubles from 0 up ascend to the largest finite one. */
    static const uint64_t largest_double = 0x7fefffffffffffff;
    static const uint64_t minus_one_double = 0xbff0000000000000;
    uint64_t greatest = kind == WORD_SIZE ? INT64_MAX : largest_double;
    uint64_t absent = kind == WORD_SIZE ? UINT64_MAX : kind == WORD_AMOUNT ? minus_one_double : 0;
    uint8_t *items = column;
    const uint8_t *block = blocks.data;
    for (size_t start = 0; start < count; start += BLOCK_WORDS) {
        size_t words = block_words(count, start);
        bool is_sound = kind <= WORD_BYTE
                            ? read_block(block, words, kind == WORD_OP ? OP_DELETE : UINT8_MAX, 0,
                                         items + start, 1)
                            : read_block(block, words, greatest, absent, items + start * 8, 8);
        if (!is_sound || !step_block(job, start))
            return false;
        block += block_size(words, block[WIDTH_AT]);
    }
    return true;
}
