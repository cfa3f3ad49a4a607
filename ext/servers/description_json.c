#include "servers/description_json.h"

#include "servers/server.h"

#include <inttypes.h>

bool cache_description_named(Job *job, Bytes name, CacheDescription *description) {
    for (size_t i = 0; i < policy_count; i++) {
        if (bytes_match(name, policies[i]->name)) {
            *description = cache_description_of(policies[i]);
            return true;
        }
    }
    Buffer known = {.job = job};
    for (size_t i = 0; i < policy_count; i++)
        buffer_printf(&known, "%s, ", policies[i]->name);
    return job_fail(job,
                    "unknown policy %s; choose from %sor describe a cache in a JSON object such as "
                    "{\"server\": \"redis\"}",
                    bytes_quote(name).text, buffer_text(&known));
}

/* Such as "s3fifo ttl=60 min_uses=2". */
static const char *default_name(Job *job, const CacheDescription *description) {
    Buffer name = {.job = job};
    buffer_append_text(&name, description->policy->name);
    if (description->ttl != NO_TTL)
        buffer_printf(&name, " ttl=%s", number_format(description->ttl).text);
    if (description->min_uses > 1)
        buffer_printf(&name, " min_uses=%" PRIu64, description->min_uses);
    if (description->doorkeeper > 0)
        buffer_printf(&name, " doorkeeper=%" PRIu64, description->doorkeeper);
    if (description->max_object != UINT64_MAX)
        buffer_printf(&name, " max_object=%" PRIu64, description->max_object);
    if (description->invalidates)
        buffer_append_text(&name, " writes=invalidate");
    return buffer_text(&name);
}

static bool read_members(Job *job, const json_t *object, CacheDescription *description) {
    static const char *const members[] = {"policy",     "ttl",    "min_uses", "doorkeeper",
                                          "max_object", "writes", "server",   "name"};
    static const char *const write_rules[] = {"store", "invalidate"};
    const char *policy = policies[0]->name;
    int64_t min_uses = 1;
    int write_rule = 0;
    if (!members_check(job, "the cache", object, members, COUNT_OF(members)) ||
        !member_text(job, object, "policy", &policy) ||
        !cache_description_named(job, bytes_of_text(policy), description) ||
        !member_seconds(job, object, "ttl", &description->ttl) ||
        !member_integer(job, object, "min_uses", 1, INT64_MAX, &min_uses) ||
        !member_bytes(job, object, "doorkeeper", &description->doorkeeper) ||
        !member_bytes(job, object, "max_object", &description->max_object) ||
        !member_choice(job, object, "writes", write_rules, COUNT_OF(write_rules), &write_rule))
        return false;
    description->min_uses = (uint64_t)min_uses;
    description->invalidates = write_rule == 1;
    description->name = default_name(job, description);
    return job_ok(job) && member_text(job, object, "name", &description->name);
}

bool cache_description_read(Job *job, const json_t *value, CacheDescription *description) {
    if (json_is_string(value))
        return cache_description_named(job, document_bytes(value), description);
    if (!json_is_object(value))
        return job_fail(job, "a cache must be a policy's name or a JSON object, not %s",
                        document_quote(value).text);
    if (member_given(value, "server"))
        return server_read(job, value, description);
    return read_members(job, value, description);
}
