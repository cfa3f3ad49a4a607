/* Models of real cache servers, as in {"server": "redis", "policy": "allkeys-lfu"}.
 *
 * A server is a folder here and a line in server.c. Its Policy has `is_server` set, and a replay
 * that decides for itself what to store and remove (see cache.h). */
#ifndef LRUBLOOM_SERVERS_SERVER_H
#define LRUBLOOM_SERVERS_SERVER_H

#include "cache/policy.h"

typedef struct Server {
    Policy policy; /* its name is the server's */

    /* All that a description may have, "server" and "name" among them. */
    const char *const *members;
    size_t member_count;

    /* Reads the members other than those two into `description`, which starts at its defaults.
     * `name` holds the server's name, and takes whatever differs from the server's defaults. */
    bool (*read)(Job *job, const json_t *object, CacheDescription *description, Buffer *name);
} Server;

/* Reads a description that has a "server" member. */
bool server_read(Job *job, const json_t *object, CacheDescription *description);

#endif
