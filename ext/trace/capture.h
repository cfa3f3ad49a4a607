/* What a server told a capture besides its requests: its settings, its counters, and a census of
 * its keys. source/formats/redis/capture.c has the stored format. */
#ifndef LRUBLOOM_TRACE_CAPTURE_H
#define LRUBLOOM_TRACE_CAPTURE_H

#include "base/job.h"

/* A capture has no whole key. In its place stands family#size.slot.hash, such as
 * user:*#16.5474.9f8a7c61d2aabbcc, and this is also the key of its rows. As in MONITOR's rows, a
 * database other than 0 comes first: 3:user:*#... */
typedef struct CapturedKey {
    Bytes family;  /* masked, with the database if there is one */
    uint32_t size; /* of the real key */
    uint32_t slot; /* in Redis Cluster */
} CapturedKey;

/* False for an ordinary key. */
bool captured_key_parse(Bytes key, CapturedKey *captured);

/* The size of the real key, which for an ordinary key is its own. */
static inline size_t captured_key_size(Bytes key) {
    CapturedKey captured;
    return captured_key_parse(key, &captured) ? captured.size : key.size;
}

/* memcached's items are strings. KEY_OTHER is a module's type, or one that was not told. */
typedef enum KeyType {
    KEY_STRING,
    KEY_LIST,
    KEY_SET,
    KEY_ZSET,
    KEY_HASH,
    KEY_STREAM,
    KEY_OTHER,
} KeyType;

extern const char *const key_type_names[KEY_OTHER + 1];

/* A key that the server held just before the requests. What the server did not tell is ABSENT. */
typedef struct CensusKey {
    uint64_t hash;             /* hash_xxh3() of the name */
    size_t name_at, name_size; /* see census_key_name() */
    KeyType type;
    int64_t memory;  /* MEMORY USAGE, or the size of memcached's item before rounding to a chunk */
    double last_use; /* to the second, by the server's clock */
    double expiry;   /* by the same clock; 0 if it has none */
    int64_t frequency; /* OBJECT FREQ; for memcached, 1 if the item was ever fetched, or else 0 */
} CensusKey;

typedef enum FactKind {
    /* INFO and CONFIG GET, or stats, stats settings and stats slabs, before the census. Its
     * counters are those of the server's whole life, untouched by this capture. */
    FACT_SERVER,

    /* INFO or stats, as the requests began and ended. Only the difference between their counters
     * means anything, and that leaves out the capture's own commands. */
    FACT_BEFORE,
    FACT_AFTER,
} FactKind;

extern const char *const fact_kind_names[FACT_AFTER + 1];

/* Under the server's own name for it: "redis_version", "maxmemory-samples", "3:chunk_size". */
typedef struct ServerFact {
    FactKind kind;
    uint32_t node; /* from 0, among a cluster's primaries */
    char name[64], value[64];
} ServerFact;

/* What a capture may have had to do without. */
typedef enum Lack {
    LACK_SETTINGS,
    LACK_COUNTERS,
    LACK_NODES,  /* the server is a replica, or one of a cluster whose others were not named */
    LACK_CENSUS, /* some or all of it */
    LACK_TYPES,
    LACK_MEMORY,
    LACK_LAST_USE,
    LACK_EXPIRY,
    LACK_REQUESTS, /* all of them */
    LACK_DURATION, /* the requests end sooner than was asked */
    LACK_END,      /* the file is cut */
    LACK_COUNT,
} Lack;

extern const char *const lack_names[LACK_COUNT];

enum { CAPTURE_NODES_MAX = 1000, LACK_SENTENCE_SIZE = 240 };

typedef struct Capture {
    bool is_memcached; /* or else Redis or Valkey */
    uint32_t node_count;
    double rate;                 /* the share of all keys that census and requests keep, up to 1 */
    uint64_t unsampled_reads;    /* of the other keys */
    double start_time, end_time; /* of the requests, or of the wait where there are none */

    /* For each, a sentence in printable ASCII that says what is missing and why, or else "". */
    char lacks[LACK_COUNT][LACK_SENTENCE_SIZE];

    ServerFact *facts;
    size_t fact_count;

    /* In order of hash. The trace begins with one write for each, in order of last use. */
    CensusKey *census;
    size_t census_count;

    /* In a sample, a few more keys of each family, so that the small ones are not overlooked. They
     * give no rows and stand for no others. */
    CensusKey *extras;
    size_t extra_count;

    Bytes names;
} Capture;

/* The key as its rows have it. */
static inline Bytes census_key_name(const Capture *capture, const CensusKey *key) {
    return (Bytes){capture->names.data + key->name_at, key->name_size};
}

/* NULL if the census does not have the key of this row. */
const CensusKey *capture_find_key(const Capture *capture, Bytes key);

/* The size of the string that would take the key's memory, or ABSENT. */
int64_t census_value_size(const Capture *capture, const CensusKey *key);

/* The value on the first node that has one, or NULL. */
const char *capture_text(const Capture *capture, FactKind kind, const char *name);

/* The sum over the nodes. False unless every node gave a number. */
bool capture_total(const Capture *capture, FactKind kind, const char *name, double *total);

/* By how much a counter rose during the requests. False if that is unknown, or it was reset. */
bool capture_increase(const Capture *capture, const char *name, double *increase);

/* A copy that belongs to `job`, or NULL. */
const Capture *capture_copy(Job *job, const Capture *capture);

#endif
