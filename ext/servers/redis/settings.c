/* {"server": "redis", "version": 8, "policy": "allkeys-lfu", "samples": 10} */
#include "servers/redis/settings.h"

#include "base/memory.h"
#include "os/file.h"
#include "servers/current.h"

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

/* In redis.conf, k, m and g are powers of 1000, and kb, mb and gb powers of 1024. */
static bool parse_memory(const char *text, uint64_t *bytes) {
    const size_t digits = strspn(text, "0123456789");
    const char *units = "kmg",
               *unit = text[digits] && !text[digits + 1] ? strchr(units, text[digits] | ' ') : NULL;
    if (!unit)
        return config_binary_size(text, bytes);
    return number_scale((Bytes){(const uint8_t *)text, digits},
                        (uint64_t)pow(1000, (double)(unit - units + 1)), 1, bytes);
}

static bool read_setting(Job *job, const char *name, const ConfigWord *word, Current *current) {
    const char *value = word[1].text ? word[1].text : "";
    Number samples;
    if (bytes_match(bytes_of_text(name), "maxmemory")) {
        if (!parse_memory(value, &current->capacity))
            return config_refuse(job, word->line, "maxmemory must be a size such as 2gb");
    } else if (bytes_match(bytes_of_text(name), "maxmemory-samples")) {
        if (!number_parse(bytes_of_text(value), &samples) ||
            !number_is_whole_within(samples, 1, SAMPLES_MAX))
            return config_refuse(job, word->line, "maxmemory-samples must be from 1 to 64");
        current_set(job, current, "samples", json_integer(samples.integer));
    } else if (bytes_match(bytes_of_text(name), "maxmemory-policy")) {
        size_t i = 0;
        while (i < COUNT_OF(maxmemory_policies) &&
               !bytes_match(bytes_of_text(value), maxmemory_policies[i].name))
            i++;
        if (i == COUNT_OF(maxmemory_policies))
            return config_refuse(job, word->line,
                                 "maxmemory-policy must be one such as allkeys-lru");
        current_set(job, current, "policy", json_string(maxmemory_policies[i].name));
    } else {
        return true;
    }
    return server_add_line(job, current->settings, "%s %s", name, value);
}

/* A setting begins a line of redis.conf, or follows -- on a command line. The last one holds. */
/* NOLINTNEXTLINE(misc-no-recursion): `depth` limits the includes */
static bool read_file(ConfigReader *reader, const ConfigFile *file, unsigned depth,
                      Current *current) {
    enum { DEPTH_MAX = 16 };
    Job *job = reader->job;
    for (const ConfigWord *word = config_words(job, file); word && word->text && job_ok(job);
         word++) {
        const char *name = strncmp(word->text, "--", 2) == 0 ? word->text + 2
                           : word->starts_line               ? word->text
                                                             : "";
        size_t count = 1;
        const char *const *paths = &word[1].text;
        ConfigFile included;
        if (strcmp(name, "include") != 0 || !*paths)
            read_setting(job, name, word, current);
        else if (depth == DEPTH_MAX)
            return config_refuse(job, word->line, "includes are nested too deeply");
        else if (job_may_use_files(job) &&
                 (!path_is_glob(*paths) || (paths = path_matches(job, *paths, &count))))
            for (size_t i = 0; i < count && config_load(reader, paths[i], word->line, &included);
                 i++)
                read_file(reader, &included, depth + 1, current);
    }
    return job_ok(job);
}

static bool read_current(ConfigReader *reader, const ConfigFile *file, Current *current) {
    return current_set(reader->job, current, "policy", json_string("noeviction")) &&
           read_file(reader, file, 0, current);
}

static json_t *own_member(const ServerQuestion *question, const char *name) {
    return question->current ? json_object_get(question->current->cache, name) : NULL;
}

/* The user's own policy comes first, if it evicts. A volatile one, which spares keys without a TTL,
 * is compared only with its kind. Those are otherwise left out, since such keys can fill the room.
 */
static bool list_choices(const ServerQuestion *question, ServerChoices *choices) {
    Job *job = question->job;
    const char *own = json_string_value(own_member(question, "policy"));
    const bool is_volatile = own && strstr(own, "volatile");
    const char *tried[] = {own && strcmp(own, "noeviction") != 0 ? own : "",
                           is_volatile ? "volatile-lru" : "allkeys-lru",
                           is_volatile ? "volatile-lfu" : "allkeys-lfu"};
    json_t *version =
        question->version > 0 ? document_keep(job, json_real(question->version)) : NULL;
    for (size_t i = 0; i < COUNT_OF(tried); i++)
        if (*tried[i] && (i == 0 || strcmp(tried[i], tried[0]) != 0))
            server_add_choice(job, choices, tried[i],
                              json_pack("{ss, sO*, ss, sO*, sO*}", "server",
                                        question->server->policy.name, "version", version, "policy",
                                        tried[i], "samples", own_member(question, "samples"), "ttl",
                                        server_ttl_value(job, question->ttl)));
    return job_ok(job);
}

static bool write_settings(const ServerQuestion *question, const json_t *cache, uint64_t capacity,
                           json_t *settings, json_t *notes) {
    Job *job = question->job;
    const char *policy = json_string_value(json_object_get(cache, "policy"));
    const char *own = json_string_value(own_member(question, "policy"));
    server_add_line(job, settings, "maxmemory %s", size_setting(capacity, "kmg", "b").text);
    server_add_line(job, settings, "maxmemory-policy %s", policy);
    if (own_member(question, "samples"))
        server_add_line(job, settings, "maxmemory-samples %d",
                        (int)json_integer_value(own_member(question, "samples")));
    if (own && strcmp(own, "noeviction") == 0)
        server_add_line(job, notes,
                        "The server evicts nothing now. With %s it may lose any key, so move "
                        "queues and sessions elsewhere first.",
                        policy);
    if (question->ttl != NO_TTL)
        server_add_line(job, notes, "The TTL is for your application to set.");
    return job_ok(job);
}

static const char *const redis_signs[] = {"maxmemory", "redis", "appendonly", NULL};
static const char *const valkey_signs[] = {"valkey", NULL};

#define REDIS_OR_VALKEY(own_name, own_title, own_signs)                                            \
    {                                                                                              \
        .policy = {.name = (own_name), .replayer = &redis_replayer, .is_server = true},            \
        .members = members, .member_count = COUNT_OF(members), .read = read_members,               \
        .title = (own_title), .peak_words = "The server goes past that size: its memory peaks at", \
        .has_versions = true, .size_unit = 1 << 10, .least_size = 32 << 10, .signs = (own_signs),  \
        .read_current = read_current, .list_choices = list_choices,                                \
        .write_settings = write_settings                                                           \
    }

const Server redis_server = REDIS_OR_VALKEY("redis", "Redis", redis_signs);
const Server valkey_server = REDIS_OR_VALKEY("valkey", "Valkey", valkey_signs);
