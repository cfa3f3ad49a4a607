#include "servers/server.h"

extern const Server redis_server, valkey_server, memcached_server, nginx_server;

static const Server *const servers[] = {
    &redis_server,
    &valkey_server,
    &memcached_server,
    &nginx_server,
};

bool server_read(Job *job, const json_t *object, CacheDescription *description) {
    const char *names[COUNT_OF(servers)];
    for (size_t i = 0; i < COUNT_OF(servers); i++)
        names[i] = servers[i]->policy.name;
    int choice = 0;
    if (!member_choice(job, object, "server", names, COUNT_OF(names), &choice))
        return false;

    const Server *server = servers[choice];
    Buffer name = {.job = job};
    buffer_append_text(&name, server->policy.name);
    *description = cache_description_of(&server->policy);
    if (!members_check(job, server->policy.name, object, server->members, server->member_count) ||
        !server->read(job, object, description, &name))
        return false;
    description->name = buffer_text(&name);
    return job_ok(job) && member_text(job, object, "name", &description->name);
}
