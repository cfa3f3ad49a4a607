/* How the server draws keys from a table. It takes neighbouring buckets from a random one on, so
 * that a key in a crowded part of the table is picked less often than others, and stays longer. The
 * rules are from its source. */
#ifndef LRUBLOOM_SERVERS_REDIS_DRAW_H
#define LRUBLOOM_SERVERS_REDIS_DRAW_H

#include "servers/redis/keyspace.h"

/* Start with zeros. */
typedef struct Draw {
    EntryId entries[SAMPLES_MAX + 1]; /* the place after those wanted takes any discarded */
    uint32_t count;
    uint32_t next_hashes[2]; /* pick the next two buckets early enough for prefetching */
} Draw;

/* Draws up to `wanted` keys from a table that has one. Redis may find none. */
void draw_keys(Draw *draw, Keyspace *keyspace, const Table *table, uint32_t wanted);

/* Draws one key, as the random policies do. */
EntryId draw_one_key(Draw *draw, Keyspace *keyspace, const Table *table);

#endif
