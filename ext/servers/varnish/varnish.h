/* What a description says of Varnish. Its `ttl` is default_ttl. */
#ifndef LRUBLOOM_SERVERS_VARNISH_VARNISH_H
#define LRUBLOOM_SERVERS_VARNISH_VARNISH_H

#include "servers/server.h"

typedef struct VarnishSettings {
    double grace, keep; /* seconds */
    int64_t nuke_limit;
} VarnishSettings;

extern const Replayer varnish_replayer;

#endif
