/* A column of a packed trace in format version 2. It is 64-bit words, in blocks of 1,024 and a
 * shorter last one.
 *
 *   0          8       9       10
 *   |   base   | shift | width | a field of `width` bits for each word, from the lowest bit up |
 *
 * A word is base + (field << shift), modulo 2^64. The writer takes the least word, as a signed
 * number, for the base, and shifts out the low zeros that all the differences share. Sizes in
 * sectors and times in whole seconds thus take few bits, and reading needs no branch. `width` is
 * at most 56, or else 64, so that a field lies within one 8-byte load. */
#ifndef LRUBLOOM_TRACE_PACKED_BLOCKS_H
#define LRUBLOOM_TRACE_PACKED_BLOCKS_H

#include "base/buffer.h"

/* What the words stand for. In memory the first two are bytes, a size an int64_t, and the others
 * doubles, whose bits are the word. */
typedef enum WordKind {
    WORD_OP,
    WORD_BYTE,
    WORD_SIZE,   /* from 0 up, or ABSENT */
    WORD_AMOUNT, /* finite and from 0 up, or ABSENT */
    WORD_TTL,    /* finite and from 0 up */
} WordKind;

void blocks_write(Buffer *blob, WordKind kind, const void *column, uint32_t count);

/* Takes a column off the front of `rest` without decoding it. False if it is malformed. */
bool blocks_take(Bytes *rest, uint32_t count, Bytes *blocks);

/* Decodes what blocks_take() gave, which must be followed by 8 readable bytes. False if a value is
 * not of its kind, or the job has failed. */
bool blocks_read(Job *job, Bytes blocks, WordKind kind, void *column, uint32_t count);

#endif
