/* A sketch as a BLOB.
 *
 *     0   4 bytes   'L' 'B' 'H' 1
 *     4   1 byte    precision
 *     5   1 byte    hash * 16 + encoding
 *     6             the body, by encoding:
 *
 *     0 shapeless          nothing, and the precision and hash are 0
 *     1 sparse             the entries (entries.h), as gaps (base/gaps.h) below ENTRY_END
 *     2 sparse_registers   index * 64 + value for each register above zero, as gaps below
 *                          64 * 2^precision; used when at most an eighth of them are
 *     3 dense              all registers, as offsets from a base (see format.c)
 *
 * The writer has no choices, so equal sketches have equal bytes. */
#ifndef LRUBLOOM_HLL_FORMAT_H
#define LRUBLOOM_HLL_FORMAT_H

#include "base/buffer.h"
#include "hll/sketch.h"

/* Appends the BLOB to `out`. */
bool hll_write(const Hll *sketch, Buffer *out);

/* The one validator: `blob` may hold anything. The sketch keeps no reference to it. */
bool hll_read(Job *job, Bytes blob, Hll *sketch);

/* Whether `blob` is a valid dense sketch that the key would leave as it is. It decodes only the
 * key's register. It may fail the job, if the header is damaged or the key does not suit it. */
bool hll_stored_absorbs(Job *job, Bytes blob, Bytes key);

/* hll_unite() with a sketch that is still a BLOB. */
bool hll_unite_stored(Job *job, Hll *into, Bytes blob);

/* The name of the encoding of a BLOB that hll_read() has accepted. */
const char *hll_encoding_name(Bytes blob);

#endif
