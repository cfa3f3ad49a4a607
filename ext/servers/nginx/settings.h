/* What a description says of nginx's proxy_cache. min_uses is in the description itself. */
#ifndef LRUBLOOM_SERVERS_NGINX_SETTINGS_H
#define LRUBLOOM_SERVERS_NGINX_SETTINGS_H

#include "servers/server.h"

enum { DEFAULT_INACTIVE = 600 }; /* seconds; from nginx's manual */

typedef struct NginxSettings {
    uint64_t valid, inactive; /* seconds */
    uint64_t zone_keys;       /* that keys_zone has room for, or UINT64_MAX */
} NginxSettings;

extern const Replayer nginx_replayer;

/* The parts of nginx's Server that are in advice.c. */
bool nginx_check(const ServerQuestion *question);
bool nginx_list_choices(const ServerQuestion *question, ServerChoices *choices);
bool nginx_list_changes(const ServerQuestion *question, const json_t *cache, uint64_t capacity,
                        ServerChoices *changes);
bool nginx_write_settings(const ServerQuestion *question, const json_t *cache, uint64_t capacity,
                          json_t *settings, json_t *notes);

#endif
