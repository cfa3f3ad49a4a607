/* Reads any cache as a user describes it: a policy or a server, alone or as a fleet.
 *
 *   {"server": "nginx", "nodes": 4, "routing": "hash", "shield": {"capacity": "8GB"}} */
#include "base/memory.h"
#include "servers/server.h"

#include <inttypes.h>

static const char *const fleet_members[] = {"nodes", "routing", "shield"};

static bool read_server(Job *job, const json_t *object, CacheDescription *description) {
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

static bool read_one(Job *job, const json_t *object, CacheDescription *description) {
    return member_given(object, "server") ? read_server(job, object, description)
                                          : cache_description_of_object(job, object, description);
}

/* A copy of the object without those members, which belongs to the job. */
static json_t *without(Job *job, const json_t *object, const char *const *names, size_t count) {
    json_t *copy = document_keep(job, json_deep_copy(object));
    for (size_t i = 0; copy && i < count; i++)
        json_object_del(copy, names[i]);
    return copy;
}

/* A shield that names no policy or server of its own is like a node, but for the members it gives.
 */
static bool read_shield(Job *job, const json_t *given, json_t *node, Fleet *fleet, Buffer *name) {
    const json_t *capacity = json_is_object(given) ? member_given(given, "capacity") : given;
    Buffer text = {.job = job};
    if (json_is_string(capacity))
        buffer_append(&text, document_bytes(capacity));
    else if (capacity)
        document_write(&text, capacity, JSON_ENCODE_ANY);
    if (!capacity_parse(bytes_of_text(buffer_text(&text)), &fleet->shield_capacity))
        return job_fail(job, "a shield needs a capacity; give one such as {\"capacity\": \"8GB\"}");
    fleet->has_shield = true;
    buffer_printf(name, " shield=%s", buffer_text(&text));
    if (json_object_size(given) <= 1)
        return job_ok(job);
    json_t *own = without(job, given, (const char *[]){"capacity"}, 1);
    CacheDescription *shield = memory_allocate(job, 1, sizeof *shield);
    fleet->shield = shield;
    const bool is_like_a_node = !member_given(own, "server") &&
                                (!member_given(own, "policy") || member_given(node, "server"));
    if (own && is_like_a_node && json_object_update_missing(own, node) != 0)
        job_out_of_memory(job);
    return job_ok(job) && read_one(job, own, shield);
}

static bool read_fleet(Job *job, const json_t *object, CacheDescription *description) {
    json_t *node = without(job, object, fleet_members, COUNT_OF(fleet_members));
    Fleet *fleet = memory_allocate(job, 1, sizeof *fleet);
    if (!node || !fleet || !read_one(job, node, description))
        return false;
    const Server *server =
        description->policy->is_server ? server_named(description->policy->name) : NULL;
    int64_t nodes = 1;
    int routing = server && server->is_web ? ROUTING_ROUND_ROBIN : ROUTING_HASH;
    if (!member_integer(job, object, "nodes", 1, NODES_MAX, &nodes) ||
        !member_choice(job, object, "routing", routing_names, COUNT_OF(routing_names), &routing))
        return false;
    *fleet = (Fleet){(uint32_t)nodes, nodes > 1 ? (Routing)routing : ROUTING_ROUND_ROBIN,
                     server && server->has_slots};
    Buffer name = {.job = job};
    buffer_append_text(&name, description->name);
    if (nodes > 1)
        buffer_printf(&name, " nodes=%" PRId64 " routing=%s", nodes, routing_names[routing]);
    if (member_given(object, "shield") &&
        !read_shield(job, member_given(object, "shield"), node, fleet, &name))
        return false;
    description->is_in_cluster = fleet->has_slots && fleet->routing == ROUTING_HASH;
    description->fleet = nodes > 1 || fleet->has_shield ? fleet : NULL;
    description->name = member_given(object, "name") ? description->name : buffer_text(&name);
    return job_ok(job);
}

bool cache_description_read(Job *job, const json_t *value, CacheDescription *description) {
    if (json_is_string(value))
        return cache_description_named(job, document_bytes(value), description);
    if (!json_is_object(value))
        return job_fail(job, "a cache must be a policy's name or a JSON object, not %s",
                        document_quote(value).text);
    for (size_t i = 0; i < COUNT_OF(fleet_members); i++)
        if (json_object_get(value, fleet_members[i]))
            return read_fleet(job, value, description);
    return read_one(job, value, description);
}
