/* A server's URL, such as rediss://user:password@host:6380 or memcached+unix:///run/mc.sock. */
#ifndef LRUBLOOM_COMMAND_CAPTURE_ADDRESS_H
#define LRUBLOOM_COMMAND_CAPTURE_ADDRESS_H

#include "base/job.h"

typedef struct Address {
    bool is_memcached, has_tls;
    const char *host, *port;     /* NULL for a Unix socket */
    const char *path;            /* of a Unix socket, or NULL */
    const char *user, *password; /* or NULL */

    const char *certified_host; /* the URL's own, which a cluster's nodes may share */
    const char *cacert, *cert;  /* as the options of those names, or NULL */
} Address;

/* Whether an argument is meant for a URL, and no file. */
bool address_is_url(const char *text);

/* No message quotes the URL, since it may hold a password. Without one, REDISCLI_AUTH gives it. */
bool address_parse(Job *job, const char *url, Address *address);

/* The host and port, or the path, for messages. */
Quoted address_name(const Address *address);

#endif
