/* What the files of this folder share. */
#ifndef LRUBLOOM_SERVERS_NGINX_NGINX_H
#define LRUBLOOM_SERVERS_NGINX_NGINX_H

#include "servers/server.h"

enum { DEFAULT_INACTIVE = 600 }; /* seconds; from nginx's manual */

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

/* What a description says of proxy_cache, besides the members that every cache has. */
typedef struct NginxSettings {
    uint64_t zone_keys; /* that keys_zone has room for, or UINT64_MAX */
} NginxSettings;

extern const Replayer nginx_replayer;

/* The parts of nginx's Server that are in advice.c. */
bool nginx_check(const ServerQuestion *question);
bool nginx_list_choices(const ServerQuestion *question, ServerChoices *choices);
bool nginx_list_changes(const ServerQuestion *question, const json_t *cache, uint64_t capacity,
                        ServerChoices *changes);
bool nginx_write_settings(const ServerQuestion *question, const json_t *cache, uint64_t capacity,
                          json_t *settings, json_t *notes);

/* Adds proxy_cache_key and what it needs, with notes on the change. */
bool nginx_write_key(const ServerQuestion *question, json_t *settings, json_t *notes);

#endif
