/* What a description of Redis or Valkey says, and what sets each version of them apart. */
#ifndef LRUBLOOM_SERVERS_REDIS_SETTINGS_H
#define LRUBLOOM_SERVERS_REDIS_SETTINGS_H

#include "servers/server.h"

/* How keys lie in memory; footprint.c draws each. */
typedef enum Layout { LAYOUT_REDIS_7, LAYOUT_REDIS_8, LAYOUT_VALKEY } Layout;

typedef struct RedisBuild {
    const char *server;
    uint32_t since; /* the first version that it stands for */
    Layout layout;
    uint32_t quantum;       /* the step between jemalloc's smallest size classes */
    uint32_t empty_bytes;   /* used_memory with no keys */
    bool shrinks_when_full; /* a table does, even if the smaller does not fit beside the larger */
    double least_fill;      /* a table shrinks once it is emptier than this */
    uint32_t cluster_bytes, cluster_key_bytes; /* what cluster mode adds, in all and to each key */
    bool is_default;
} RedisBuild;

/* How a victim is chosen. */
typedef enum Ranking { RANK_LRU, RANK_LFU, RANK_RANDOM, RANK_TTL, RANK_NONE } Ranking;

/* maxmemory-samples: its default, and the most that current versions accept. */
enum { DEFAULT_SAMPLES = 5, SAMPLES_MAX = 64 };

typedef struct RedisSettings {
    const RedisBuild *build;
    Ranking ranking;
    bool is_volatile;  /* only keys with a TTL may be evicted */
    uint32_t samples;  /* maxmemory-samples */
    bool has_integers; /* a value short enough to be an integer is one */
    uint64_t overhead; /* bytes in use that are neither keys nor the empty server's */
} RedisSettings;

extern const Replayer redis_replayer;

/* The policy itself, or for one that has no model the nearest that has. */
const char *redis_modelled_policy(const char *policy);

/* Members of Server, in advice.c. */
bool redis_adopt_capture(Job *job, const Capture *capture, Current *current);
uint64_t redis_least_advised(const ServerQuestion *question);
bool redis_list_choices(const ServerQuestion *question, ServerChoices *choices);
bool redis_write_settings(const ServerQuestion *question, const json_t *cache, uint64_t capacity,
                          json_t *settings, json_t *notes);
bool redis_split(const ServerQuestion *question, uint64_t capacity, Split *split);

/* Every key has an object: a type, a clock, a reference count and a pointer to the value. */
enum { OBJECT_BYTES = 16 };

/* The memory of a string, and of a key with its value, given their lengths. */
uint64_t string_footprint(const RedisBuild *build, uint64_t length);
uint64_t key_footprint(const RedisSettings *settings, uint64_t key, uint64_t value, bool has_ttl);

/* The length of the string whose memory is nearest to what MEMORY USAGE gives for a key. */
uint64_t value_size_of_usage(const RedisSettings *settings, uint64_t key, uint64_t usage,
                             bool has_ttl);

#endif
