#include "servers/server.h"

#include <inttypes.h>
#include <stdio.h>

extern const Server redis_server, valkey_server, memcached_server, nginx_server;

const Server *const servers[] = {&redis_server, &valkey_server, &memcached_server, &nginx_server};
const size_t server_count = COUNT_OF(servers);

bool member_server(Job *job, const json_t *object, const Server **server) {
    const char *names[COUNT_OF(servers)];
    for (size_t i = 0; i < COUNT_OF(servers); i++)
        names[i] = servers[i]->policy.name;
    int choice = -1;
    if (member_choice(job, object, "server", names, COUNT_OF(names), &choice) && choice >= 0)
        *server = servers[choice];
    return job_ok(job);
}

static bool server_read(Job *job, const json_t *object, CacheDescription *description) {
    const Server *server = servers[0];
    if (!member_server(job, object, &server))
        return false;
    Buffer name = {.job = job};
    buffer_append_text(&name, server->policy.name);
    *description = cache_description_of(&server->policy);
    if (!members_check(job, server->policy.name, object, server->members, server->member_count) ||
        !server->read(job, object, description, &name))
        return false;
    description->name = buffer_text(&name);
    return job_ok(job) && member_text(job, object, "name", &description->name);
}

bool cache_description_read(Job *job, const json_t *value, CacheDescription *description) {
    if (json_is_string(value))
        return cache_description_named(job, document_bytes(value), description);
    if (!json_is_object(value))
        return job_fail(job, "a cache must be a policy's name or a JSON object, not %s",
                        document_quote(value).text);
    return member_given(value, "server") ? server_read(job, value, description)
                                         : cache_description_of_object(job, value, description);
}

const Server *server_of_format(const char *format) {
    if (strcmp(format, "twitter") == 0 || strcmp(format, "cachelib") == 0)
        return &memcached_server;
    return strcmp(format, "monitor") == 0 ? &redis_server : &nginx_server;
}

bool server_check(const ServerQuestion *question) {
    const Server *server = question->server;
    if (question->version != 0 && !(server && server->has_versions))
        return job_fail(question->job,
                        "--server-version is for --server redis or valkey; leave it out");
    if (question->cache_path && !(server && server->has_cache_path))
        return job_fail(question->job, "--cache-path is for --server nginx; leave it out");
    return !server || !server->check || server->check(question);
}

/* A server with a limit on an object's size needs room for two such objects. */
uint64_t server_least_size(const Server *server, const CacheDescription *cache) {
    return max_u64(server->least_size, cache->max_object == UINT64_MAX ? 0 : 2 * cache->max_object);
}

bool server_add_choice(Job *job, ServerChoices *choices, const char *label, json_t *members) {
    choices->labels[choices->count] = label;
    choices->members[choices->count] = document_keep(job, members);
    choices->count += job_ok(job);
    return job_ok(job);
}

bool server_add_line(Job *job, json_t *lines, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    json_t *line = json_vsprintf(format, arguments);
    va_end(arguments);
    return (json_array_append_new(lines, line) == 0 || job_out_of_memory(job)) && job_ok(job);
}

json_t *server_ttl_value(Job *job, double seconds) {
    if (seconds == NO_TTL)
        return NULL;
    const bool is_whole = seconds == floor(seconds) && seconds < 0x1p53;
    return document_keep(job, is_whole ? json_integer((json_int_t)seconds) : json_real(seconds));
}

SizeSetting size_setting(uint64_t bytes, const char *letters, const char *suffix) {
    char letter[2] = "";
    for (; bytes > 0 && bytes % 1024 == 0 && *letters; bytes /= 1024)
        letter[0] = *letters++;
    SizeSetting setting;
    snprintf(setting.text, sizeof setting.text, "%" PRIu64 "%s%s", bytes, letter,
             *letter ? suffix : "");
    return setting;
}
