/* One run of a Redis or Valkey server. */
#ifndef LRUBLOOM_SERVERS_REDIS_MODEL_H
#define LRUBLOOM_SERVERS_REDIS_MODEL_H

#include "cache/policy.h"

typedef struct Redis Redis;

/* The seed decides where keys lie in the hash tables, and every random draw. */
Redis *redis_start(Job *job, Cache *cache, uint32_t seed);

/* As a Replayer's `replay`, with a Redis as the state. */
void redis_replay(void *state, Cache *cache, Span span);

/* Frees it before its job ends. */
void redis_free(Job *job, Redis *redis);

#endif
