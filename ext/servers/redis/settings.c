/* {"server": "redis", "version": 8, "policy": "allkeys-lfu", "samples": 10} */
#include "servers/redis/settings.h"

#include "base/memory.h"
#include "os/file.h"
#include "servers/current.h"

#include <inttypes.h>

/* A version has the last build that is no later. Debian links 7.0 to the system's jemalloc; the
 * others bundle one with a finer quantum. `empty_bytes` was measured with the default configuration
 * and one client, which had sent INFO, GET and SET. The rules for shrinking are from the source.
 * A cluster's memory was measured on 6.2, 7.0, 8.8 and Valkey 9.1, with a third of the slots. */
static const RedisBuild builds[] = {
    {"redis", VERSION(6, 2, 0), LAYOUT_REDIS_7, 8, 872000, true, 0.1, 660000, 43},
    {"redis", VERSION(7, 0, 0), LAYOUT_REDIS_7, 16, 973100, true, 0.1, 760000, 16,
     .is_default = true},
    {"redis", VERSION(7, 2, 0), LAYOUT_REDIS_7, 8, 963500, true, 0.1, 760000, 16},
    {"redis", VERSION(7, 4, 0), LAYOUT_REDIS_7, 8, 1045800, false, 0.125, 2000000, 0},
    {"redis", VERSION(8, 2, 0), LAYOUT_REDIS_8, 8, 808200, false, 0.125, 2000000, 0},
    {"valkey", VERSION(7, 2, 0), LAYOUT_REDIS_7, 8, 963500, true, 0.1, 760000, 16},
    {"valkey", VERSION(8, 1, 0), LAYOUT_VALKEY, 8, 1003900, true, 0.13, 2400000, 0,
     .is_default = true},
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

/* A major version alone stands for the default build if that is of it, and otherwise for its last.
 */
static bool read_version(Job *job, const json_t *object, const char *server,
                         RedisSettings *settings, Buffer *name) {
    Version version = {0};
    if (!member_version(job, object, &version))
        return false;
    const RedisBuild *first = NULL;
    for (const RedisBuild *build = builds; build < builds + COUNT_OF(builds); build++) {
        if (strcmp(build->server, server) != 0)
            continue;
        first = first ? first : build;
        if (build->since <= version.last || (build->is_default && version.last == 0))
            settings->build = build;
        if (build->is_default && build->since >= version.first && build->since <= version.last)
            break;
    }
    if (settings->build && !settings->build->is_default)
        buffer_printf(name, " version=%s", version.text);
    return settings->build ||
           member_refuse(job, object, "version", first == builds ? "6.2 or later" : "7.2 or later");
}

const char *redis_modelled_policy(const char *policy) {
    for (size_t i = 0; i < COUNT_OF(maxmemory_policies); i++)
        if (strcmp(policy, maxmemory_policies[i].name) == 0)
            return policy;
    return strstr(policy, "volatile") ? "volatile-lru" : "allkeys-lru";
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

static const char *const redis_signs[] = {"maxmemory", "redis", "appendonly", NULL};
static const char *const valkey_signs[] = {"valkey", NULL};

#define REDIS_OR_VALKEY(own_name, own_title, own_signs, own_version)                               \
    {                                                                                              \
        .policy = {.name = (own_name), .replayer = &redis_replayer, .is_server = true},            \
        .members = members, .member_count = COUNT_OF(members), .read = read_members,               \
        .title = (own_title), .peak_words = "The server goes past that size: its memory peaks at", \
        .default_version = (own_version), .has_overhead = true, .has_slots = true,                 \
        .size_unit = 1 << 10, .least_size = 32 << 10, .signs = (own_signs),                        \
        .read_current = read_current, .adopt_capture = redis_adopt_capture,                        \
        .least_advised = redis_least_advised, .list_choices = redis_list_choices,                  \
        .write_settings = redis_write_settings, .split = redis_split                               \
    }

const Server redis_server = REDIS_OR_VALKEY("redis", "Redis", redis_signs, "7.0");
const Server valkey_server = REDIS_OR_VALKEY("valkey", "Valkey", valkey_signs, "9.1");
