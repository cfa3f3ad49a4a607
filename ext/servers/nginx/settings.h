/* What a description says of nginx's proxy_cache. min_uses is in the description itself. */
#ifndef LRUBLOOM_SERVERS_NGINX_SETTINGS_H
#define LRUBLOOM_SERVERS_NGINX_SETTINGS_H

#include "servers/server.h"

typedef struct NginxSettings {
    uint64_t valid, inactive; /* seconds */
    uint64_t zone_keys;       /* that keys_zone has room for, or UINT64_MAX */
} NginxSettings;

extern const Replayer nginx_replayer;

#endif
