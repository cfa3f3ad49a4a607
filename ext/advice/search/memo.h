/* The replays of ideal caches, kept from one question about a trace to the next. A replay is found
 * by a digest of all that it depends on, so the answers are the same with a memo as without. */
#ifndef LRUBLOOM_ADVICE_SEARCH_MEMO_H
#define LRUBLOOM_ADVICE_SEARCH_MEMO_H

#include "base/buffer.h"
#include "cache/setup.h"

/* Of the warm-up and the columns that a question may change. */
uint64_t memo_digest_rows(const Trace *trace, uint64_t warmup);

/* Of those rows and a cache's description. */
uint64_t memo_digest_cache(Job *job, uint64_t rows, const json_t *cache, bool in_bytes);

/* With a digest of 0 these find nothing and add nothing, and `memo` may be NULL. */
const Totals *memo_find(const Buffer *memo, uint64_t digest, uint64_t capacity);
void memo_add(Buffer *memo, uint64_t digest, uint64_t capacity, Totals totals);

#endif
