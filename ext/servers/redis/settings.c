/* {"server": "redis", "version": 8, "policy": "allkeys-lfu", "samples": 10} */
#include "servers/redis/settings.h"

#include "base/memory.h"

#include <inttypes.h>

/* A server's first build is its default. Debian links 7.0 to the system's jemalloc; the others
 * bundle one with a finer quantum. `empty_bytes` was measured with the default configuration and
 * one client, which had sent INFO, GET and SET. The rules for shrinking are from the source. */
static const RedisBuild builds[] = {
    {"redis", 7.0, LAYOUT_REDIS_7, 16, 973100, true, 0.1},
    {"redis", 7.2, LAYOUT_REDIS_7, 8, 963500, true, 0.1},
    {"redis", 7.4, LAYOUT_REDIS_7, 8, 1045800, false, 0.125},
    {"redis", 8.8, LAYOUT_REDIS_8, 8, 808200, false, 0.125},
    {"valkey", 9.1, LAYOUT_VALKEY, 8, 1003900, true, 0.13},
};

/* The values of maxmemory-policy. The first is the default here, though not the server's. */
static const struct {
    const char *name;
    Ranking ranking;
    bool is_volatile;
} maxmemory_policies[] = {
    {"allkeys-lru", RANK_LRU, false},       {"allkeys-lfu", RANK_LFU, false},
    {"allkeys-random", RANK_RANDOM, false}, {"volatile-lru", RANK_LRU, true},
    {"volatile-lfu", RANK_LFU, true},       {"volatile-random", RANK_RANDOM, true},
    {"volatile-ttl", RANK_TTL, true},       {"noeviction", RANK_NONE, false},
};

/* A version is a build's own, or a major version, which stands for its first build. */
static bool read_version(Job *job, const json_t *object, const char *server,
                         RedisSettings *settings, Buffer *name) {
    const json_t *given = member_given(object, "version");
    const double version = json_number_value(given);
    Buffer known = {.job = job};
    for (const RedisBuild *build = builds; build < builds + COUNT_OF(builds); build++) {
        if (strcmp(build->server, server) != 0)
            continue;
        const bool is_default = known.size == 0;
        if (!given || version == build->version || version == floor(build->version)) {
            if (!is_default)
                buffer_printf(name, " version=%s", number_format(version).text);
            settings->build = build;
            return true;
        }
        buffer_printf(&known, "%s%s", is_default ? "a number that has a model (" : ", ",
                      number_format(build->version).text);
    }
    buffer_append_text(&known, ")");
    return member_refuse(job, object, "version", buffer_text(&known));
}

static bool read_policy(Job *job, const json_t *object, RedisSettings *settings, Buffer *name) {
    const char *names[COUNT_OF(maxmemory_policies)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        names[i] = maxmemory_policies[i].name;
    int choice = 0;
    if (!member_choice(job, object, "policy", names, COUNT_OF(names), &choice))
        return false;
    settings->ranking = maxmemory_policies[choice].ranking;
    settings->is_volatile = maxmemory_policies[choice].is_volatile;
    buffer_printf(name, " %s", names[choice]);
    return true;
}

static bool read_members(Job *job, const json_t *object, CacheDescription *description,
                         Buffer *name) {
    static const char *const value_kinds[] = {"strings", "integers"};
    RedisSettings *settings = memory_allocate(job, 1, sizeof *settings);
    int64_t samples = DEFAULT_SAMPLES;
    int value_kind = 0;
    if (!settings || !read_policy(job, object, settings, name) ||
        !read_version(job, object, description->policy->name, settings, name) ||
        !member_integer(job, object, "samples", 1, SAMPLES_MAX, &samples) ||
        !member_seconds(job, object, "ttl", &description->ttl) ||
        !member_choice(job, object, "values", value_kinds, COUNT_OF(value_kinds), &value_kind) ||
        !member_bytes(job, object, "overhead", &settings->overhead))
        return false;
    if (settings->overhead > INT64_MAX / 2) /* peak_bytes must fit an SQL integer */
        return member_refuse(job, object, "overhead", "less than 2^62 bytes");
    settings->samples = (uint32_t)samples;
    settings->has_integers = value_kind == 1;
    description->settings = settings;

    if (samples != DEFAULT_SAMPLES)
        buffer_printf(name, " samples=%" PRId64, samples);
    if (description->ttl != NO_TTL)
        buffer_printf(name, " ttl=%s", number_format(description->ttl).text);
    if (settings->has_integers)
        buffer_append_text(name, " values=integers");
    if (settings->overhead > 0)
        buffer_printf(name, " overhead=%" PRIu64, settings->overhead);
    return true;
}

static const char *const members[] = {"server", "version", "policy",   "samples",
                                      "ttl",    "values",  "overhead", "name"};

/* The volatile policies are left out: they refuse writes once keys without a TTL fill the room. */
static bool list_choices(const ServerQuestion *question, ServerChoices *choices) {
    static const char *const policies_tried[] = {"allkeys-lru", "allkeys-lfu"};
    Job *job = question->job;
    json_t *version = question->version ? document_keep(job, json_real(question->version)) : NULL;
    for (size_t i = 0; i < COUNT_OF(policies_tried); i++)
        server_add_choice(job, choices, policies_tried[i],
                          json_pack("{ss, sO*, ss, sO*}", "server", question->server->policy.name,
                                    "version", version, "policy", policies_tried[i], "ttl",
                                    server_ttl_value(job, question->ttl)));
    return job_ok(job);
}

static bool write_settings(const ServerQuestion *question, const json_t *cache, uint64_t capacity,
                           json_t *settings, json_t *notes) {
    Job *job = question->job;
    server_add_line(job, settings, "maxmemory %s", size_setting(capacity, "kmg", "b").text);
    server_add_line(job, settings, "maxmemory-policy %s",
                    json_string_value(json_object_get(cache, "policy")));
    if (question->ttl != NO_TTL)
        server_add_line(job, notes, "The TTL is for your application to set.");
    return job_ok(job);
}

#define REDIS_OR_VALKEY(own_name, own_title)                                                       \
    {                                                                                              \
        .policy = {.name = (own_name), .replayer = &redis_replayer, .is_server = true},            \
        .members = members, .member_count = COUNT_OF(members), .read = read_members,               \
        .title = (own_title), .peak_words = "The server goes past that size: its memory peaks at", \
        .has_versions = true, .size_unit = 1 << 10, .least_size = 32 << 10,                        \
        .list_choices = list_choices, .write_settings = write_settings                             \
    }

const Server redis_server = REDIS_OR_VALKEY("redis", "Redis");
const Server valkey_server = REDIS_OR_VALKEY("valkey", "Valkey");
