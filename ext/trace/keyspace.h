/* What MONITOR, memcached's watch or a capture says about a server's keys, besides the requests.
 * source/keyspace/ works it out. */
#ifndef LRUBLOOM_TRACE_KEYSPACE_H
#define LRUBLOOM_TRACE_KEYSPACE_H

#include "base/bytes.h"

/* A change to a key's expiry that is no write, or a flush of a whole database. */
typedef struct Touch {
    uint64_t key; /* its hash_xxh3(), or in a capture its id; for a flush, the database */
    double time;
    double ttl; /* from `time` on; 0 for none; or TOUCH_FLUSH */
} Touch;

#define TOUCH_FLUSH (-1.0)
#define ALL_DATABASES UINT64_MAX

enum { KEY_FAMILY_NAME_MAX = 127, KEY_FAMILIES_MAX = 512 };

typedef enum KeyKind {
    KEYS_CACHE,   /* seen to be filled after a miss */
    KEYS_DURABLE, /* held or written, and not known to be cache */
    KEYS_ABSENT,  /* asked for, and never stored */
} KeyKind;

static const char *const key_kind_names[] = {"cache", "durable", "absent"};

/* Keys that differ only in their ids. In a sample, the counts are the sample's. */
typedef struct KeyFamily {
    char name[KEY_FAMILY_NAME_MAX + 1]; /* a * stands for an id, or for the rest of the key */
    KeyKind kind;
    uint64_t keys;        /* in the census, or without one those that are written */
    uint64_t bytes;       /* of their keys and values */
    uint64_t reads, hits; /* the hits are as far as the source shows them */
    double ttl;           /* the usual one, or 0 */
    bool has_expiring_keys, has_lasting_keys; /* with a TTL, and without */
    bool has_durable_name;                    /* such as "session" or "queue" */
} KeyFamily;

/* What a server keeps beside each key and value, roughly. */
enum { SERVER_BYTES_PER_KEY = 64 };

static inline uint64_t key_family_memory(const KeyFamily *family) {
    return family->bytes + SERVER_BYTES_PER_KEY * family->keys;
}

typedef struct KeyFamilies {
    KeyFamily each[KEY_FAMILIES_MAX];
    size_t count;
    uint16_t *family_of; /* by KeyId */

    /* Reads of absent families, where the source cannot rule out that the keys were there. */
    uint64_t doubtful_reads;
} KeyFamilies;

enum { CAPTURE_LACKS_MAX = 8, CAPTURE_EXTRAS_MAX = 256, CAPTURE_TEXT_SIZE = 200 };

/* What a server told a capture. Sizes and counts are sums over a cluster's primaries, and whatever
 * was not told is 0. */
typedef struct Capture {
    char server[CAPTURE_TEXT_SIZE], version[CAPTURE_TEXT_SIZE], policy[CAPTURE_TEXT_SIZE];
    double nodes;
    double rate;                              /* the share of the keys that it keeps */
    double capacity, used;                    /* maxmemory and used_memory, or memcached's like */
    double evictions;                         /* in the server's whole life */
    double samples, growth_factor, item_size; /* its settings */
    double start, end;                        /* of the requests, or of the wait in their place */
    double hits, misses;                      /* by the server's counters, in that time */
    double reads;                             /* among the requests, of all keys */

    char lacks[CAPTURE_LACKS_MAX][CAPTURE_TEXT_SIZE]; /* sentences on what is missing, and why */
    size_t lack_count;

    /* Keys outside the sample, so that a small family is not overlooked. */
    struct {
        char family[KEY_FAMILY_NAME_MAX + 1];
        bool has_ttl;
    } extras[CAPTURE_EXTRAS_MAX];
    size_t extra_count;

    /* The trace begins with a write for each key of the census, at its last use. */
    bool has_census;
    uint32_t census_count;
    uint8_t *frequencies; /* of those keys: Redis's LFU counter, or whether memcached hit it; may be
                             NULL */
    bool has_made_up_reads; /* from the keys' idle times, since it has no requests */
} Capture;

/* Such a server has no idle times. */
static inline bool capture_is_lfu(const Capture *capture) {
    return strstr(capture->policy, "lfu");
}

/* Whether the server is full and evicts, so that more room could give more hits. */
static inline bool capture_is_full(const Capture *capture) {
    return capture->evictions > 0 && capture->used >= 0.9 * capture->capacity;
}

#endif
