/* The rules that turn away a key for being rare: `min_uses` and the doorkeeper. */
#ifndef LRUBLOOM_CACHE_ADMISSION_H
#define LRUBLOOM_CACHE_ADMISSION_H

#include "cache/description.h"

typedef struct Admission Admission;

Admission *admission_start(Job *job, const CacheDescription *description, uint32_t keys);

/* Counts a get, hit or miss, and says whether a miss may store the key. */
bool admission_count(Admission *admission, KeyId id);

#endif
