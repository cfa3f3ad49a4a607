/* The arguments of CREATE VIRTUAL TABLE c USING lru_cache(capacity=3, policy='fifo', ttl=60).
 *
 * SQLite passes each as the text that was typed. A name and the quotes may be left out. */
#ifndef LRUBLOOM_API_LIVE_OPTIONS_H
#define LRUBLOOM_API_LIVE_OPTIONS_H

#include "live/cache.h"

bool live_options_parse(Job *job, int count, const char *const *arguments, LiveOptions *options);

static inline bool live_options_equal(LiveOptions a, LiveOptions b) {
    return a.capacity == b.capacity && a.in_bytes == b.in_bytes && a.policy == b.policy &&
           a.ttl == b.ttl;
}

#endif
