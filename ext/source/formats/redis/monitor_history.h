/* What earlier lines of MONITOR's output say about later ones: what each client last read, and what
 * is known of each key written. Clients and keys are known by their 64-bit hashes alone. */
#ifndef LRUBLOOM_SOURCE_FORMATS_REDIS_MONITOR_HISTORY_H
#define LRUBLOOM_SOURCE_FORMATS_REDIS_MONITOR_HISTORY_H

#include "base/job.h"

/* A hash table with open addressing. A record begins with its hash, which is 0 in a free slot. */
typedef struct Records {
    uint8_t *slots;
    size_t count, capacity;
} Records;

/* Start with `{.job = job}`. */
typedef struct History {
    Job *job;
    Records clients;
    Records keys, older_keys; /* to bound the memory, those not written for long are forgotten */
    struct RecentRead *recent_reads; /* of all clients, by hash; NULL until the first */
} History;

typedef struct Client Client;

typedef struct WrittenKey {
    uint64_t hash;
    uint64_t row;  /* the number, from 1, of its latest write; 0 if it is not known to exist */
    double expiry; /* or 0 */
    int64_t size;

    /* A hash, list or set is often built by several commands in a burst. */
    double burst_start;
    int64_t burst_size;
} WrittenKey;

/* These find a record or add a blank one, which lasts until the next of its kind is asked for. */
Client *history_client(History *history, Bytes address);
WrittenKey *history_key(History *history, uint64_t hash);

/* The same, but the record is always blank. */
WrittenKey *history_reset_key(History *history, uint64_t hash);

void client_begin_read(Client *client);
bool client_add_read(History *history, Client *client, uint64_t key_hash, double time);

/* Notes a write. Returns whether it is the first to a key that the client's last read asked for, or
 * another of its reads within a second: one connection may carry many callers' requests. */
bool client_answers_read(History *history, Client *client, uint64_t key_hash, double time);

#endif
