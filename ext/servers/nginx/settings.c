/* {"server": "nginx", "valid": "10m", "inactive": "1h", "min_uses": 2, "keys_zone": "10m"} */
#include "servers/nginx/nginx.h"

#include "base/memory.h"
#include "servers/clock.h"

#include <inttypes.h>

enum {
    MIN_USES_MAX = 1023, /* the count of uses has 10 bits; from the source */

    /* The zone's layout on a 64-bit machine, from the source. It gives the number of files at which
     * a real zone ran out, for each of eight sizes from 12k to 1m. */
    ZONE_HEADER_BYTES = 704,
    ZONE_PAGE_BYTES = 4096 + 24, /* with its descriptor */
    KEYS_PER_PAGE = 32,
    ZONE_BYTES_MIN = 12 << 10, /* with less, nginx does not start */
};

/* The zone's name takes a page, and its root the room of one key. */
static uint64_t keys_in_zone(uint64_t bytes) {
    return ((bytes - ZONE_HEADER_BYTES) / ZONE_PAGE_BYTES - 1) * KEYS_PER_PAGE - 1;
}

typedef struct Unit {
    const char *letters;
    uint64_t factor;
} Unit;

static const Unit time_units[] = {{"y", 31536000}, {"M", 2592000}, {"w", 604800}, {"d", 86400},
                                  {"h", 3600},     {"m", 60},      {"s", 1},      {0}};
static const Unit size_units[] = {{"gG", 1 << 30}, {"mM", 1 << 20}, {"kK", 1 << 10}, {0}};

/* Whether the value is text as nginx.conf has it: "10m", "1h 30m" or "600". `units` descend, as
 * those of the text must. */
static bool parse_with_units(const json_t *value, const Unit *units, uint64_t *amount) {
    const Bytes text = document_bytes(value);
    const char *characters = json_string_value(value);
    uint64_t sum = 0, term;
    size_t at = 0;
    for (const Unit *unit = units; unit->letters && at < text.size; unit++) {
        const size_t digits = strspn(characters + at, "0123456789");
        const bool is_bare = at + digits == text.size;
        if (is_bare ? unit->factor != 1 : !strspn(characters + at + digits, unit->letters))
            continue;
        if (!number_scale((Bytes){text.data + at, digits}, unit->factor, 1, &term))
            return false;
        sum = min_u64(sum + term, INT64_MAX);
        at += digits + !is_bare;
        at += strspn(characters + at, " ");
    }
    if (at == 0 || at < text.size)
        return false;
    *amount = sum;
    return true;
}

static bool read_time(Job *job, const json_t *object, const char *name, uint64_t *seconds) {
    const json_t *value = member_given(object, name);
    if (!value || parse_with_units(value, time_units, seconds))
        return true;
    const double number = json_number_value(value);
    if (!json_is_number(value) || number < 0 || number != floor(number))
        return member_refuse(job, object, name, "whole seconds, or a time such as \"10m\"");
    *seconds = (uint64_t)fmin(number, NO_SECOND);
    return true;
}

static bool read_zone(Job *job, const json_t *object, NginxSettings *settings, Buffer *name) {
    const json_t *value = member_given(object, "keys_zone");
    uint64_t bytes = 0;
    if (!value)
        return true;
    if (!parse_with_units(value, size_units, &bytes) &&
        !member_bytes(job, object, "keys_zone", &bytes))
        return false;
    if (bytes < ZONE_BYTES_MIN)
        return member_refuse(job, object, "keys_zone", "a size of \"12k\" or more");
    settings->zone_keys = keys_in_zone(bytes);
    buffer_printf(name, " keys_zone=%" PRIu64, bytes);
    return true;
}

static bool read_members(Job *job, const json_t *object, CacheDescription *description,
                         Buffer *name) {
    if (!member_given(object, "valid"))
        return job_fail(job, "nginx needs \"valid\", since a log does not say how long an answer "
                             "stays fresh; give the time of proxy_cache_valid, such as \"10m\"");
    NginxSettings *settings = memory_allocate(job, 1, sizeof *settings);
    if (!settings)
        return false;
    *settings = (NginxSettings){.inactive = DEFAULT_INACTIVE, .zone_keys = UINT64_MAX};
    int64_t min_uses = 1;
    if (!read_time(job, object, "valid", &settings->valid) ||
        !read_time(job, object, "inactive", &settings->inactive) ||
        !member_integer(job, object, "min_uses", 1, MIN_USES_MAX, &min_uses))
        return false;
    description->settings = settings;
    description->min_uses = (uint64_t)min_uses;
    description->ttl = (double)settings->valid;

    buffer_printf(name, " valid=%" PRIu64, settings->valid);
    if (settings->inactive != DEFAULT_INACTIVE)
        buffer_printf(name, " inactive=%" PRIu64, settings->inactive);
    if (min_uses > 1)
        buffer_printf(name, " min_uses=%" PRId64, min_uses);
    return read_zone(job, object, settings, name);
}

static const char *const members[] = {"server",   "valid",     "inactive",
                                      "min_uses", "keys_zone", "name"};

/* The map logs whether there was a cookie, and never its value. */
static const char *const logging_lines[] = {
    "map $upstream_http_set_cookie $sets_cookie { \"\" \"-\"; default 1; }",
    "log_format cache '$host $remote_addr - $remote_user [$time_local] \"$request\" $status '",
    "    '$body_bytes_sent \"$http_referer\" \"$http_user_agent\" $upstream_cache_status '",
    "    '\"$upstream_http_cache_control\" \"$upstream_http_expires\" $sets_cookie '",
    "    '\"$upstream_http_vary\" \"$http_accept_encoding\" $upstream_http_content_length';",
    "access_log /var/log/nginx/cache.log cache buffer=64k;",
    NULL};

const Server nginx_server = {
    .policy = {.name = "nginx", .replayer = &nginx_replayer, .is_server = true},
    .members = members,
    .member_count = COUNT_OF(members),
    .read = read_members,
    .title = "nginx",
    .peak_words = "nginx trims the disk only now and then, so it peaks at",
    .is_web = true,
    .needs_ttl = true,
    .logging_lines = logging_lines,
    .has_cache_path = true,
    .size_unit = 1 << 10,
    .least_size = 32 << 10,
    .check = nginx_check,
    .list_choices = nginx_list_choices,
    .list_changes = nginx_list_changes,
    .write_settings = nginx_write_settings,
};
