/* {"server": "memcached", "growth_factor": 1.25, "max_object": "2MiB"}
 *
 * These are the flags -f and -I. */
#include "base/memory.h"
#include "servers/current.h"
#include "servers/memcached/items.h"

#include <inttypes.h>

extern const Replayer memcached_replayer;

/* The defaults of -f and -I, and the range of -I, from `memcached -h`. */
#define DEFAULT_GROWTH_FACTOR 1.25
enum { MIB = 1 << 20 };
enum { DEFAULT_MAX_OBJECT = MIB, MAX_OBJECT_LEAST = 1 << 10, MAX_OBJECT_MOST = 1 << 30 };

static bool read_members(Job *job, const json_t *object, CacheDescription *description,
                         Buffer *name) {
    MemcachedSettings *settings = memory_allocate(job, 1, sizeof *settings);
    Version version = {0};
    if (!settings || !member_version(job, object, &version))
        return false;
    *settings = (MemcachedSettings){DEFAULT_GROWTH_FACTOR,
                                    version.first >= VERSION(1, 6, 34) ? 10 : MOVER_WINDOW_MAX};
    double *growth_factor = &settings->growth_factor;
    description->settings = settings;
    description->max_object = DEFAULT_MAX_OBJECT;
    if (!member_real(job, object, "growth_factor", growth_factor) ||
        !member_bytes(job, object, "max_object", &description->max_object) ||
        !member_seconds(job, object, "ttl", &description->ttl))
        return false;
    if (*growth_factor <= 1)
        return member_refuse(job, object, "growth_factor", "above 1");
    if (description->max_object < MAX_OBJECT_LEAST || description->max_object > MAX_OBJECT_MOST)
        return member_refuse(job, object, "max_object", "from 1KiB to 1GiB");

    if (version.last > 0)
        buffer_printf(name, " version=%s", version.text);
    if (*growth_factor != DEFAULT_GROWTH_FACTOR)
        buffer_printf(name, " growth_factor=%s", number_format(*growth_factor).text);
    if (description->max_object != DEFAULT_MAX_OBJECT)
        buffer_printf(name, " max_object=%" PRIu64, description->max_object);
    if (description->ttl != NO_TTL)
        buffer_printf(name, " ttl=%s", number_format(description->ttl).text);
    return true;
}

/* The value of whichever of a flag's two names the word has, or NULL. */
static const char *either_flag(const ConfigWord *word, const char *name, const char *other) {
    return config_flag(word, name) ? config_flag(word, name) : config_flag(word, other);
}

/* From a command line, Debian's memcached.conf, or Red Hat's file with CACHESIZE. */
static bool read_current(ConfigReader *reader, const ConfigFile *file, Current *current) {
    enum { DEFAULT_MEMORY = 64 * MIB };
    Job *job = reader->job;
    current->capacity = DEFAULT_MEMORY;
    for (const ConfigWord *word = config_words(job, file); word && word->text && job_ok(job);
         word++) {
        const char *value;
        Number number;
        uint64_t bytes;
        if ((value = either_flag(word, "-m", "--memory-limit")) ||
            (value = config_flag(word, "CACHESIZE"))) {
            if (!number_parse(bytes_of_text(value), &number) ||
                !number_is_whole_within(number, 1, INT32_MAX))
                return config_refuse(job, word->line, "-m must be a number of megabytes");
            current->capacity = (uint64_t)number.integer * MIB;
            server_add_line(job, current->settings, "-m %s", value);
        } else if ((value = either_flag(word, "-I", "--max-item-size"))) {
            if (!config_binary_size(value, &bytes) || bytes < MAX_OBJECT_LEAST ||
                bytes > MAX_OBJECT_MOST)
                return config_refuse(job, word->line, "-I must be a size from 1k to 1024m");
            current_set(job, current, "max_object", json_integer((json_int_t)bytes));
            server_add_line(job, current->settings, "-I %s", value);
        } else if ((value = either_flag(word, "-f", "--slab-growth-factor"))) {
            if (!number_parse(bytes_of_text(value), &number) || number.real <= 1)
                return config_refuse(job, word->line, "-f must be a number above 1");
            current_set(job, current, "growth_factor", json_real(number.real));
            server_add_line(job, current->settings, "-f %s", value);
        }
    }
    return job_ok(job);
}

static bool adopt_capture(Job *job, const Capture *capture, Current *current) {
    Buffer flags = {.job = job};
    buffer_printf(&flags, "-m %" PRIu64, max_u64(round_to_count(capture->capacity / MIB), 1));
    if (capture->growth_factor > 0 && capture->growth_factor != DEFAULT_GROWTH_FACTOR)
        buffer_printf(&flags, " -f %s", number_format(capture->growth_factor).text);
    if (capture->item_size > 0 && capture->item_size != DEFAULT_MAX_OBJECT)
        buffer_printf(&flags, " -I %s",
                      size_setting(round_to_count(capture->item_size), "km", "").text);
    return read_current(&(ConfigReader){job}, &(ConfigFile){NULL, buffer_text(&flags)}, current);
}

static const json_t *own_cache(const ServerQuestion *question) {
    return question->current ? question->current->cache : NULL;
}

static uint64_t max_object_of(const json_t *cache) {
    const json_t *member = json_object_get(cache, "max_object");
    return member ? (uint64_t)json_integer_value(member) : DEFAULT_MAX_OBJECT;
}

/* The least value of -I, from its default up to `most`, that admits all the objects it can. */
static uint64_t item_limit(const Trace *trace, uint64_t most) {
    enum { ITEM_OVERHEAD = 512 };
    uint64_t limit = DEFAULT_MAX_OBJECT;
    for (uint32_t i = 0; i < trace->count; i++)
        while (limit < (uint64_t)trace->sizes[i] + ITEM_OVERHEAD &&
               2 * limit <= min_u64(most, MAX_OBJECT_MOST))
            limit *= 2;
    return limit;
}

static json_t *describe(const ServerQuestion *question, uint64_t limit) {
    Job *job = question->job;
    json_t *max_object =
        limit == DEFAULT_MAX_OBJECT ? NULL : document_keep(job, json_integer((json_int_t)limit));
    json_t *version = question->version ? server_version_value(job, question->version)
                                        : json_object_get(own_cache(question), "version");
    return document_keep(
        job, json_pack("{ss, sO*, sO*, sO*, sO*}", "server", "memcached", "version", version, "ttl",
                       server_ttl_value(job, question->ttl), "max_object", max_object,
                       "growth_factor", json_object_get(own_cache(question), "growth_factor")));
}

static uint64_t most_hits(const ServerQuestion *question, uint64_t limit) {
    json_t *cache = describe(question, limit);
    return job_ok(question->job) ? question->most_hits(question->context, cache) : 0;
}

/* -I stays as it is unless that keeps the target out of reach. It is then the least value
 * that has 99% of the hits of the largest, and reaches the target if the largest does. */
static bool list_choices(const ServerQuestion *question, ServerChoices *choices) {
    const uint64_t target = question->target_hits,
                   largest = item_limit(question->trace, UINT64_MAX);
    uint64_t limit = max_object_of(own_cache(question));
    if (target > 0 && largest > limit && most_hits(question, limit) < target) {
        const uint64_t most = most_hits(question, largest);
        const uint64_t enough = max_u64(most - most / 100, most >= target ? target : 0);
        while (limit < largest && most_hits(question, limit) < enough)
            limit = power_of_two_from(limit + 1);
    }
    return server_add_choice(question->job, choices, "memcached",
                             json_incref(describe(question, limit)));
}

/* memcached takes items of up to half its memory. */
static bool list_changes(const ServerQuestion *question, const json_t *cache, uint64_t capacity,
                         ServerChoices *changes) {
    const uint64_t limit = item_limit(question->trace, capacity / 2);
    return limit <= max_object_of(cache) ||
           server_add_choice(question->job, changes, "item_size",
                             json_pack("{sI}", "max_object", (json_int_t)limit));
}

static bool write_settings(const ServerQuestion *question, const json_t *cache, uint64_t capacity,
                           json_t *settings, json_t *notes) {
    Job *job = question->job;
    if (capacity / MIB > INT32_MAX)
        return job_fail(job, "memcached's -m cannot say 2 PiB or more; give a smaller capacity");
    server_add_line(job, settings, "-m %" PRIu64, capacity / MIB);
    if (question->ttl != NO_TTL)
        server_add_line(job, notes, "The TTL is for your application to set.");
    if (max_object_of(cache) != DEFAULT_MAX_OBJECT) {
        server_add_line(job, settings, "-I %s", size_setting(max_object_of(cache), "km", "").text);
    }
    if (max_object_of(cache) > max_object_of(own_cache(question)))
        server_add_line(job, notes, "Without -I it would refuse the larger objects.");
    if (json_object_get(cache, "growth_factor"))
        server_add_line(
            job, settings, "-f %s",
            number_format(json_number_value(json_object_get(cache, "growth_factor"))).text);
    return job_ok(job);
}

static const char *const members[] = {"server",     "version", "growth_factor",
                                      "max_object", "ttl",     "name"};
static const char *const signs[] = {"memcached", "-m", "--memory-limit", "CACHESIZE", NULL};

const Server memcached_server = {
    .policy = {.name = "memcached", .replayer = &memcached_replayer, .is_server = true},
    .members = members,
    .member_count = COUNT_OF(members),
    .read = read_members,
    .title = "memcached",
    .peak_words = "memcached goes past that size: its memory peaks at",
    .default_version = "1.6.18",
    .size_unit = MIB,
    .least_size = 2 << 20,
    .needs_whole_units = true,
    .signs = signs,
    .read_current = read_current,
    .adopt_capture = adopt_capture,
    .list_choices = list_choices,
    .list_changes = list_changes,
    .write_settings = write_settings,
};
