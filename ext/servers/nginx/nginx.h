/* What the files of this folder share. */
#ifndef LRUBLOOM_SERVERS_NGINX_NGINX_H
#define LRUBLOOM_SERVERS_NGINX_NGINX_H

#include "servers/nginx/conf.h"

enum {
    DEFAULT_INACTIVE = 600,    /* seconds; from nginx's manual */
    MIN_USES_MAX = 1023,       /* the count of uses has 10 bits; from the source */
    ZONE_BYTES_MIN = 12 << 10, /* with less, nginx does not start */
    BLOCK_BYTES = 4096,        /* the file system's: ext4, XFS and tmpfs by default */
};

/* What a description says of proxy_cache, besides the members that every cache has. */
typedef struct NginxSettings {
    uint64_t zone_keys; /* that keys_zone has room for, or UINT64_MAX */
    bool has_valid;     /* without it, only rows with a TTL of their own are stored */
    bool updates_in_background;
} NginxSettings;

extern const Replayer nginx_replayer;

/* A proxy_cache_path. */
typedef struct Zone {
    const Directive *directive;
    Bytes name;
    uint64_t keys_bytes, max_size; /* the second is 0 if there is no limit */
    double inactive;
    size_t keys_word, size_word, inactive_word; /* their indexes in the directive, or 0 */
} Zone;

/* A Current's details. A "place" is a block that passes requests on through a cache. */
typedef struct NginxCurrent {
    const char *module;    /* proxy, fastcgi, uwsgi or scgi, with which the directives begin */
    const Directive *http; /* or the whole file, if it has no such block */
    const Directive *log;  /* the access_log that wrote the log, or NULL */

    /* The places whose requests are in the log, and their zones. The first of each is the main one:
     * that of "location /" if there is one. If no block uses a cache, the place is `http`. */
    const Directive **places;
    size_t place_count;
    Zone *zones;
    size_t zone_count;
} NginxCurrent;

/* The directive in force in a block, such as proxy_cache_key for the suffix "cache_key", or NULL.
 */
const Directive *nginx_setting(const NginxCurrent *nginx, const Directive *block,
                               const char *suffix);

/* Whether a block passes requests on through a cache. */
bool nginx_caches(const NginxCurrent *nginx, const Directive *block);

/* Whether a block's requests are in the log, as far as is known. */
bool nginx_logs(const NginxCurrent *nginx, const Directive *block);

/* The proxy_cache_valid for status 200 in a block, or NULL. Its time goes to `seconds`. */
const Directive *nginx_valid(const NginxCurrent *nginx, const Directive *block, double *seconds);

/* Splits a web log's key. The host is empty if the log has none. */
void nginx_split_key(Bytes key, Bytes *host, Bytes *path);

/* Notes in a Current what its key tells apart that a log's does not, and the reverse. */
bool nginx_review_key(Job *job, Current *current);

/* Adds proxy_cache_key and what it needs, with notes on any change. */
bool nginx_write_key(const ServerQuestion *question, json_t *settings, json_t *notes);

/* The details of the question's Current, or NULL. */
static inline const NginxCurrent *nginx_current(const ServerQuestion *question) {
    return question->current ? question->current->details : NULL;
}

/* The parts of nginx's Server that are in other files. */
bool nginx_read_current(ConfigReader *reader, const ConfigFile *file, Current *current);
bool nginx_apply_current(Job *job, const Current *current, Trace *trace);
bool nginx_check(const ServerQuestion *question);
bool nginx_list_choices(const ServerQuestion *question, ServerChoices *choices);
bool nginx_list_changes(const ServerQuestion *question, const json_t *cache, uint64_t capacity,
                        ServerChoices *changes);
bool nginx_write_settings(const ServerQuestion *question, const json_t *cache, uint64_t capacity,
                          json_t *settings, json_t *notes);
bool nginx_write_site_change(const ServerQuestion *question, SiteChange *change);

#endif
