/* What the advice may choose for Redis or Valkey, and the lines that say it.
 *
 * A log or a capture shows keys that are no cache, such as queues and sessions. The lines never let
 * the server evict those, unless it already may. */
#include "base/memory.h"
#include "servers/current.h"
#include "servers/redis/settings.h"

/* Room for the buffers of some fifty clients, which count toward maxmemory. */
enum { CLIENT_BYTES = 1 << 20, MIB = 1 << 20 };
enum { CLUSTER_BYTES = 2 << 20 }; /* for the tables of a cluster's slots */

/* Keys that are never evicted get this much more room than they were seen to take. */
#define DURABLE_HEADROOM 1.5

typedef enum Sharing {
    SHARING_NONE,     /* every key may be evicted, or the present policy evicts them already */
    SHARING_VOLATILE, /* the keys with a TTL are just those of the cache */
    SHARING_SPLIT,    /* no policy tells them apart */
} Sharing;

static json_t *own_member(const ServerQuestion *question, const char *name) {
    return question->current ? json_object_get(question->current->cache, name) : NULL;
}

/* The user's policy, or "" if it is unknown or never evicts. */
static const char *evicting_policy(const ServerQuestion *question) {
    const char *own = json_string_value(own_member(question, "policy"));
    return own && strcmp(own, "noeviction") != 0 ? own : "";
}

static bool is_volatile(const char *policy) {
    return strstr(policy, "volatile");
}

static bool policy_may_evict(const char *policy, const KeyFamily *family) {
    return *policy && (!is_volatile(policy) || family->has_expiring_keys);
}

/* A family that is durable only for want of evidence may be a cache without TTLs, which a volatile
 * policy would let fill the server. So a policy that may evict it now stays. */
static Sharing sharing_of(const ServerQuestion *question) {
    const KeyFamilies *families = question->trace->key_families;
    const char *own =
        question->current && question->current->capacity > 0 ? evicting_policy(question) : "";
    bool has_durable = false, has_spared = false, are_all_certain = true, ttls_tell = true;
    for (size_t i = 0; families && i < families->count; i++) {
        const KeyFamily *family = &families->each[i];
        if (family->kind == KEYS_CACHE)
            ttls_tell &= !family->has_lasting_keys || question->ttl != NO_TTL || is_volatile(own);
        if (family->kind != KEYS_DURABLE)
            continue;
        has_durable = true;
        has_spared |= !policy_may_evict(own, family);
        are_all_certain &= family->has_durable_name;
        ttls_tell &= !family->has_expiring_keys;
    }
    if (has_durable && ttls_tell && (has_spared || are_all_certain))
        return SHARING_VOLATILE;
    return has_spared && !*own ? SHARING_SPLIT : SHARING_NONE;
}

static uint64_t durable_bytes(const Trace *trace) {
    double bytes = 0;
    for (size_t i = 0; trace->key_families && i < trace->key_families->count; i++)
        if (trace->key_families->each[i].kind == KEYS_DURABLE)
            bytes += (double)key_family_memory(&trace->key_families->each[i]);
    return min_u64(round_to_count(bytes / trace_rate(trace)), INT64_MAX / 8);
}

static uint64_t whole_mib(double bytes) {
    return round_to_count(ceil(bytes / MIB)) * MIB;
}

/* The memory of the server with no key, and with its clients. */
static double idle_bytes(const ServerQuestion *question) {
    return MIB + CLIENT_BYTES + (question->nodes > 1 ? CLUSTER_BYTES : 0) +
           json_number_value(own_member(question, "overhead"));
}

uint64_t redis_least_advised(const ServerQuestion *question) {
    const bool spares =
        sharing_of(question) != SHARING_NONE || is_volatile(evicting_policy(question));
    return whole_mib(idle_bytes(question) +
                     (spares ? DURABLE_HEADROOM * (double)durable_bytes(question->trace) : 0));
}

/* The two parts of a split are replayed as one server under a volatile policy, in which the keys of
 * the cache all have a TTL and no others do. */
static bool model_split(Job *job, Trace *trace) {
    const double never = 1e12;
    if (!trace->ttls)
        trace->ttls = memory_allocate(job, trace->count, sizeof *trace->ttls);
    for (uint32_t i = 0; trace->ttls && i < trace->count; i++) {
        const KeyFamilies *families = trace->key_families;
        const bool is_durable =
            families->each[families->family_of[trace->ids[i]]].kind == KEYS_DURABLE;
        trace->ttls[i] = is_durable ? 0 : trace->ttls[i] > 0 ? trace->ttls[i] : never;
    }
    return job_ok(job);
}

/* The user's own policy comes first, if it evicts. A volatile one is compared only with its kind.
 * Those are otherwise only for a shared instance, since keys without a TTL can fill the room. A
 * census has the idle times or the LFU counters, but not both, so it keeps to its own ranking. */
bool redis_list_choices(const ServerQuestion *question, ServerChoices *choices) {
    Job *job = question->job;
    const Sharing sharing = sharing_of(question);
    const char *own = evicting_policy(question);
    const bool needs_volatile = sharing != SHARING_NONE || is_volatile(own);
    const Capture *census = trace_census(question->trace);
    const char *tried[] = {is_volatile(own) == needs_volatile ? own : "",
                           needs_volatile ? "volatile-lru" : "allkeys-lru",
                           needs_volatile ? "volatile-lfu" : "allkeys-lfu"};
    if (census)
        tried[capture_is_lfu(census) ? 1 : 2] = "";
    json_t *version = question->version ? server_version_value(job, question->version)
                                        : own_member(question, "version");
    json_t *ttl = sharing == SHARING_NONE ? server_ttl_value(job, question->ttl) : NULL;
    for (size_t i = 0; i < COUNT_OF(tried); i++)
        if (*tried[i] && (i == 0 || strcmp(tried[i], tried[0]) != 0))
            server_add_choice(job, choices, tried[i],
                              json_pack("{ss, sO*, ss, sO*, sO*, sO*}", "server",
                                        question->server->policy.name, "version", version, "policy",
                                        tried[i], "samples", own_member(question, "samples"),
                                        "overhead", own_member(question, "overhead"), "ttl", ttl));
    return job_ok(job) && (sharing != SHARING_SPLIT || model_split(job, question->trace));
}

static double node_count(const ServerQuestion *question) {
    return question->trace->reading.capture ? question->trace->reading.capture->nodes : 1;
}

static SizeSetting per_node(const ServerQuestion *question, uint64_t bytes) {
    const double nodes = node_count(question);
    return size_setting(
        nodes > 1 ? round_to_count(ceil((double)bytes / nodes / 1024)) * 1024 : bytes, "kmg", "b");
}

bool redis_split(const ServerQuestion *question, uint64_t capacity, Split *split) {
    if (sharing_of(question) != SHARING_SPLIT)
        return false;
    const double durable = (double)durable_bytes(question->trace);
    *split = (Split){whole_mib(fmax((double)capacity - durable, idle_bytes(question))),
                     redis_least_advised(question)};
    return true;
}

static void write_notes(const ServerQuestion *question, const json_t *cache, json_t *notes) {
    Job *job = question->job;
    const Trace *trace = question->trace;
    const Sharing sharing = sharing_of(question);
    if (node_count(question) > 1)
        server_add_line(job, notes, "That is for each of the %.0f primaries.",
                        node_count(question));
    if (sharing == SHARING_VOLATILE)
        server_add_line(
            job, notes,
            "This policy spares the durable keys, as they have no TTL. Give them none.");
    if (trace->key_families && !trace_census(trace))
        server_add_line(job, notes,
                        "A log shows only the keys in use. If the server holds others, capture it "
                        "before you change it: lrubloom-advise redis://HOST");
    else if (!trace->key_families && question->current && !*evicting_policy(question))
        server_add_line(job, notes,
                        "The server evicts nothing now. With %s it may lose any key, so move "
                        "queues and sessions elsewhere first.",
                        json_string_value(json_object_get(cache, "policy")));
    if (question->ttl != NO_TTL)
        server_add_line(job, notes, "The TTL is for your application to set.");
}

bool redis_write_settings(const ServerQuestion *question, const json_t *cache, uint64_t capacity,
                          json_t *settings, json_t *notes) {
    Job *job = question->job;
    const uint64_t least = redis_least_advised(question);
    if (sharing_of(question) == SHARING_SPLIT)
        return server_add_line(job, settings, "maxmemory-policy noeviction");
    server_add_line(job, settings, "maxmemory %s",
                    per_node(question, max_u64(capacity, least)).text);
    server_add_line(job, settings, "maxmemory-policy %s",
                    json_string_value(json_object_get(cache, "policy")));
    if (own_member(question, "samples"))
        server_add_line(job, settings, "maxmemory-samples %d",
                        (int)json_integer_value(own_member(question, "samples")));
    if (capacity < least)
        server_add_line(job, notes,
                        "That is more than you gave. With less, its clients and the keys that it "
                        "must keep could fill it, and it would refuse writes.");
    write_notes(question, cache, notes);
    return job_ok(job);
}

bool redis_adopt_capture(Job *job, const Capture *capture, Current *current) {
    current->capacity = round_to_count(capture->capacity);
    server_add_line(
        job, current->settings, "maxmemory %s",
        size_setting(round_to_count(capture->capacity / capture->nodes), "kmg", "b").text);
    if (capture->policy[0]) {
        current_set(job, current, "policy", json_string(redis_modelled_policy(capture->policy)));
        server_add_line(job, current->settings, "maxmemory-policy %s", capture->policy);
    } else {
        current_set(job, current, "policy", json_string("noeviction"));
    }
    if (capture->samples >= 1 && capture->samples != DEFAULT_SAMPLES)
        current_set(job, current, "samples",
                    json_integer((json_int_t)fmin(capture->samples, SAMPLES_MAX)));
    return job_ok(job);
}
