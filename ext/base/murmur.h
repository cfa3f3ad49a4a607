/* Two of Austin Appleby's MurmurHash functions, for agreeing with systems that use them. */
#ifndef LRUBLOOM_BASE_MURMUR_H
#define LRUBLOOM_BASE_MURMUR_H

#include "base/bytes.h"

/* MurmurHash64A, of the second generation. */
uint64_t murmur2_64a(Bytes bytes, uint64_t seed);

/* The first half of MurmurHash3's x64 128-bit hash, with seed 0. */
uint64_t murmur3_64(Bytes bytes);

#endif
