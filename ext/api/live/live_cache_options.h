/* The arguments of CREATE VIRTUAL TABLE c USING lru_cache(capacity=3, policy='fifo').
 *
 * SQLite passes each as the text that was typed. A name and the quotes may be left out. */
#ifndef LRUBLOOM_API_LIVE_LIVE_CACHE_OPTIONS_H
#define LRUBLOOM_API_LIVE_LIVE_CACHE_OPTIONS_H

#include "cache/live.h"

bool live_options_parse(Job *job, int count, const char *const *arguments, LiveOptions *options);

#endif
