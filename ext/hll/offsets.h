/* Registers stored as three-bit offsets from a shared base. With m registers:
 *
 *     1 byte          base: the lowest that leaves the fewest outliers
 *     3 * m/8 bytes   bit 0 of every offset, then bit 1, then bit 2
 *     6 bits each     the outliers' values, in the order of their bits in a plane
 *
 * An offset from 0 to 6 is added to the base, and 7 marks an outlier. However many keys there
 * are, about one register in 18 at most is an outlier.
 *
 * Bit k of a plane's byte j belongs to register k * m/8 + j. Neighbouring registers are thus in
 * neighbouring bytes, and plain loops over them compile to vector code on any processor. */
#ifndef LRUBLOOM_HLL_OFFSETS_H
#define LRUBLOOM_HLL_OFFSETS_H

#include "base/buffer.h"
#include "hll/registers.h"

bool offsets_write(Buffer *out, const uint8_t *registers, int precision,
                   const Histogram *histogram);

/* False if `body` has the wrong length or gives a value too large for the precision. */
bool offsets_are_valid(Bytes body, int precision);

/* These take a valid body, and give all of its registers or one. */
void offsets_read(Bytes body, uint8_t *registers, int precision);
uint8_t offsets_read_one(Bytes body, int precision, uint32_t index);

#endif
