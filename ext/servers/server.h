/* Real cache servers: a model of each, as in {"server": "redis", "policy": "allkeys-lfu"}, what the
 * advice may choose for it, and how its configuration says that.
 *
 * A server is a folder here and a line in server.c. */
#ifndef LRUBLOOM_SERVERS_SERVER_H
#define LRUBLOOM_SERVERS_SERVER_H

#include "cache/policy.h"

typedef struct Server Server;
typedef struct ConfigReader ConfigReader;
typedef struct ConfigFile ConfigFile;

/* The configuration that the user runs now, from current_read(). It belongs to the job. */
typedef struct Current {
    const Server *server;   /* NULL if only a size was given */
    uint64_t capacity;      /* in bytes; 0 if the configuration sets no limit */
    json_t *cache;          /* its model's description; NULL if only a size was given */
    json_t *settings;       /* an array of the lines or flags that concern the cache */
    const char *log_format; /* of its access log, or NULL */
    bool drops_query;       /* its key has no query, so the log is to be read without them */
    json_t *notes;          /* an array of sentences on what had to be assumed */
    const void *details;    /* the server's own, for write_settings */
} Current;

/* What a server is told of the user's question. */
typedef struct ServerQuestion {
    Job *job;
    const Server *server;
    double ttl;               /* seconds, for rows that have none, or NO_TTL */
    const char *version;      /* or NULL */
    const char *cache_path;   /* or NULL */
    const json_t *drop_query; /* as in a source: true, a name, an array of names, or NULL */
    const Current *current;   /* or NULL */
    uint32_t nodes;           /* 0 or 1 for one server */

    /* The rest is not needed by `check`. */
    Trace *trace;
    uint64_t target_hits; /* 0 unless a target must be reached */

    /* Replays a cache with unlimited room and returns its hits. It may fail the job. */
    uint64_t (*most_hits)(void *context, json_t *cache);
    void *context;
} ServerQuestion;

/* Descriptions of a cache, or changes to one, each under a label. They belong to the job. */
enum { SERVER_CHOICES_MAX = 8 };
typedef struct ServerChoices {
    const char *labels[SERVER_CHOICES_MAX];
    json_t *members[SERVER_CHOICES_MAX];
    size_t count;
} ServerChoices;

/* A change to what a site lets its web cache do. */
typedef enum SiteChangeKind {
    SITE_LONGER_TTL,
    SITE_STORE,      /* a family that is never stored */
    SITE_NO_COOKIE,  /* on those paths of a family that set one */
    SITE_NO_BYPASS,  /* for the visitors who now go past the cache */
    SITE_NO_VARY,    /* one copy for all browsers */
    SITE_DROP_QUERY, /* some parameters */
} SiteChangeKind;

typedef struct SiteChange {
    SiteChangeKind kind;
    const Family *family; /* NULL if it is for the whole site */
    double ttl;           /* the new one, or 0 */
    json_t *parameters;   /* an array of the names to drop, or NULL */

    /* For the user: the family's masked name, and lines to add with a sentence that says where. */
    const char *paths;
    json_t *lines;
    const char *instruction;
} SiteChange;

/* The sizes of two servers that take the place of one. */
typedef struct Split {
    uint64_t cache, durable;
} Split;

struct Server {
    /* The model. Its name is the server's, it has `is_server` set, and its replay decides for
     * itself what to store and remove (see cache.h). */
    Policy policy;

    /* All that a description may have, "server" and "name" among them. */
    const char *const *members;
    size_t member_count;

    /* Reads the members other than those two into `description`, which starts at its defaults.
     * `name` holds the server's name, and takes whatever differs from the server's defaults. */
    bool (*read)(Job *job, const json_t *object, CacheDescription *description, Buffer *name);

    const char *title;      /* its name in a sentence */
    const char *peak_words; /* a sentence that the size at its peak completes */
    bool is_web;            /* it caches HTTP answers */
    bool needs_ttl;         /* it stores nothing unless the rows or the question give a TTL */
    bool hits_in_grace;     /* it logs an expired copy that it still serves as a plain hit */
    bool has_cache_path;
    bool has_slots;              /* its nodes share out the keys as Redis Cluster does */
    bool has_overhead;           /* its description has that member */
    const char *default_version; /* NULL if its model has no versions */

    /* Lines that make a web server log its cache's status and the origin's headers, and then NULL.
     */
    const char *const *logging_lines;

    /* Its capacity is advised in multiples of `size_unit`, a KiB or a MiB, from `least_size` up.
     * If `needs_whole_units`, its setting can say no other. */
    uint64_t size_unit, least_size;
    bool needs_whole_units;

    /* Text that gives its configuration away, and then NULL. */
    const char *const *signs;

    /* Fills in a Current that has its `server`, empty arrays, and a `cache` with the server's name.
     */
    bool (*read_current)(ConfigReader *reader, const ConfigFile *file, Current *current);

    /* The same from what the server told a capture. May be NULL. */
    bool (*adopt_capture)(Job *job, const Capture *capture, Current *current);

    /* As current_apply(). May be NULL. */
    bool (*apply_current)(Job *job, const Current *current, Trace *trace);

    /* Fails if the question does not suit the server. May be NULL. */
    bool (*check)(const ServerQuestion *question);

    /* The least size that is safe to advise, in whole MiB. May be NULL. */
    uint64_t (*least_advised)(const ServerQuestion *question);

    /* Whether its cache and its durable keys must be parted, and if so the sizes that together do
     * what `capacity` would. May be NULL. */
    bool (*split)(const ServerQuestion *question, uint64_t capacity, Split *split);

    /* Adds the caches to compare. The first is the simplest, and refuses the least. Without a
     * Current, it is also the best guess at what the user runs now. */
    bool (*list_choices)(const ServerQuestion *question, ServerChoices *choices);

    /* Adds changes worth trying on the chosen cache, as the members that they set. May be NULL. */
    bool (*list_changes)(const ServerQuestion *question, const json_t *cache, uint64_t capacity,
                         ServerChoices *changes);

    /* Adds to the array `settings` the lines or flags that make the server this cache, and to
     * `notes` a sentence for each thing that their reader must know. */
    bool (*write_settings)(const ServerQuestion *question, const json_t *cache, uint64_t capacity,
                           json_t *settings, json_t *notes);

    /* Sets the `instruction` and adds the `lines` of a change that is made in this server rather
     * than at the origin. May be NULL. */
    bool (*write_site_change)(const ServerQuestion *question, SiteChange *change);
};

extern const Server *const servers[];
extern const size_t server_count;

/* NULL if there is none. */
const Server *server_named(const char *name);

/* The server that an object's "server" member names. `server` is left alone if it has none. */
bool member_server(Job *job, const json_t *object, const Server **server);

/* Reads any cache as a user gives it: a policy's name, or an object for a policy or a server. */
bool cache_description_read(Job *job, const json_t *value, CacheDescription *description);

/* The server that logs of this format are usually kept for. */
const Server *server_of_format(const char *format);

/* Fails if the question has an option that is not for its server, which may be NULL, or does not
 * suit it otherwise. */
bool server_check(const ServerQuestion *question);

/* The least capacity with which the server starts as this cache. */
uint64_t server_least_size(const Server *server, const CacheDescription *cache);

/* The rest is for the servers themselves. */

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

/* Takes over the reference to `members`, where NULL fails the job. */
bool server_add_choice(Job *job, ServerChoices *choices, const char *label, json_t *members);

/* Adds text to an array of settings or notes. */
bool server_add_line(Job *job, json_t *lines, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#define VERSION(major, minor, patch) (1000000 * (major) + 1000 * (minor) + (patch))

/* All the versions that some text names: 7.0 is from 7.0.0 to 7.0.999. */
typedef struct Version {
    uint32_t first, last;
    char text[16];
} Version;

/* Reads the member "version", as text or a number. `version` is left alone if there is none. */
bool member_version(Job *job, const json_t *object, Version *version);

/* A version as that member's value, which belongs to the job. */
json_t *server_version_value(Job *job, const char *version);

/* A TTL as a member's value, which belongs to the job. NULL for NO_TTL, as json_pack's O* takes. */
json_t *server_ttl_value(Job *job, double seconds);

/* The TTL that a web log shows its server giving to answers without headers, or NO_TTL. */
double server_default_ttl(const Trace *trace);

/* Whether a row's TTL was learned for an answer without headers, and is about `seconds`. */
bool server_ttl_is_default(const Trace *trace, uint32_t position, double seconds);

/* Appends the names of query parameters as the alternatives of a regular expression, which is safe
 * between double quotes. `names` is one name or an array. */
void server_append_parameters(Buffer *pattern, const json_t *names);

/* Whether a source's `drop_query` drops anything. */
static inline bool server_drops_query(const json_t *member) {
    return json_is_true(member) || json_is_string(member) || json_array_size(member) > 0;
}

typedef struct SizeSetting {
    char text[24];
} SizeSetting;

/* A size in the largest unit that divides it: 2530k, 48m. `letters` are those of the units from KiB
 * up that the setting takes, and `suffix` follows a letter. */
SizeSetting size_setting(uint64_t bytes, const char *letters, const char *suffix);

#endif
