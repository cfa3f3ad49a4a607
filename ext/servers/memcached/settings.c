/* {"server": "memcached", "growth_factor": 1.25, "max_object": "2MiB"}
 *
 * These are the flags -f and -I. A description's `settings` point to the growth factor. */
#include "base/memory.h"
#include "servers/server.h"

#include <inttypes.h>

extern const Replayer memcached_replayer;

/* The defaults of -f and -I, and the range of -I, from `memcached -h`. */
#define DEFAULT_GROWTH_FACTOR 1.25
enum { MIB = 1 << 20 };
enum { DEFAULT_MAX_OBJECT = MIB, MAX_OBJECT_LEAST = 1 << 10, MAX_OBJECT_MOST = 1 << 30 };

static bool read_members(Job *job, const json_t *object, CacheDescription *description,
                         Buffer *name) {
    double *growth_factor = memory_allocate(job, 1, sizeof *growth_factor);
    if (!growth_factor)
        return false;
    *growth_factor = DEFAULT_GROWTH_FACTOR;
    description->settings = growth_factor;
    description->max_object = DEFAULT_MAX_OBJECT;
    if (!member_real(job, object, "growth_factor", growth_factor) ||
        !member_bytes(job, object, "max_object", &description->max_object) ||
        !member_seconds(job, object, "ttl", &description->ttl))
        return false;
    if (*growth_factor <= 1)
        return member_refuse(job, object, "growth_factor", "above 1");
    if (description->max_object < MAX_OBJECT_LEAST || description->max_object > MAX_OBJECT_MOST)
        return member_refuse(job, object, "max_object", "from 1KiB to 1GiB");

    if (*growth_factor != DEFAULT_GROWTH_FACTOR)
        buffer_printf(name, " growth_factor=%s", number_format(*growth_factor).text);
    if (description->max_object != DEFAULT_MAX_OBJECT)
        buffer_printf(name, " max_object=%" PRIu64, description->max_object);
    if (description->ttl != NO_TTL)
        buffer_printf(name, " ttl=%s", number_format(description->ttl).text);
    return true;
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
    return document_keep(job,
                         json_pack("{ss, sO*, sO*}", "server", "memcached", "ttl",
                                   server_ttl_value(job, question->ttl), "max_object", max_object));
}

static uint64_t most_hits(const ServerQuestion *question, uint64_t limit) {
    json_t *cache = describe(question, limit);
    return job_ok(question->job) ? question->most_hits(question->context, cache) : 0;
}

/* -I stays at its default unless that keeps the target out of reach. It is then the least value
 * that has 99% of the hits of the largest, and reaches the target if the largest does. */
static bool list_choices(const ServerQuestion *question, ServerChoices *choices) {
    const uint64_t target = question->target_hits,
                   largest = item_limit(question->trace, UINT64_MAX);
    uint64_t limit = DEFAULT_MAX_OBJECT;
    if (target > 0 && largest > limit && most_hits(question, limit) < target) {
        const uint64_t most = most_hits(question, largest);
        const uint64_t enough = max_u64(most - most / 100, most >= target ? target : 0);
        while (limit < largest && most_hits(question, limit) < enough)
            limit *= 2;
    }
    return server_add_choice(question->job, choices, "memcached",
                             json_incref(describe(question, limit)));
}

static uint64_t max_object_of(const json_t *cache) {
    const json_t *member = json_object_get(cache, "max_object");
    return member ? (uint64_t)json_integer_value(member) : DEFAULT_MAX_OBJECT;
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
        server_add_line(job, notes, "Without -I it would refuse the larger objects.");
    }
    return job_ok(job);
}

static const char *const members[] = {"server", "growth_factor", "max_object", "ttl", "name"};

const Server memcached_server = {
    .policy = {.name = "memcached", .replayer = &memcached_replayer, .is_server = true},
    .members = members,
    .member_count = COUNT_OF(members),
    .read = read_members,
    .title = "memcached",
    .peak_words = "memcached goes past that size: its memory peaks at",
    .size_unit = MIB,
    .least_size = 2 << 20,
    .needs_whole_units = true,
    .list_choices = list_choices,
    .list_changes = list_changes,
    .write_settings = write_settings,
};
