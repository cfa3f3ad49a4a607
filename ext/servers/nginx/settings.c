/* {"server": "nginx", "valid": "10m", "inactive": "1h", "min_uses": 2, "keys_zone": "10m"} */
#include "servers/nginx/nginx.h"

#include "base/memory.h"

#include <inttypes.h>

enum {
    /* The zone's layout on a 64-bit machine, from the source. It gives the number of files at which
     * a real zone ran out, for each of eight sizes from 12k to 1m. */
    ZONE_HEADER_BYTES = 704,
    ZONE_PAGE_BYTES = 4096 + 24, /* with its descriptor */
    KEYS_PER_PAGE = 32,
};

/* nginx spends a page on the zone's name, and the room of one key on its tree's root. */
static uint64_t keys_in_zone(uint64_t bytes) {
    return ((bytes - ZONE_HEADER_BYTES) / ZONE_PAGE_BYTES - 1) * KEYS_PER_PAGE - 1;
}

static bool read_time(Job *job, const json_t *object, const char *name, double *seconds) {
    return member_seconds(job, object, name, seconds) &&
           (*seconds == floor(*seconds) ||
            member_refuse(job, object, name, "whole seconds, or a time such as \"10m\""));
}

static bool read_members(Job *job, const json_t *object, CacheDescription *description,
                         Buffer *name) {
    const json_t *background = member_given(object, "background_update");
    if (background && !json_is_boolean(background))
        return member_refuse(job, object, "background_update", "true or false");
    NginxSettings *settings = memory_allocate(job, 1, sizeof *settings);
    int64_t min_uses = 1;
    uint64_t zone = UINT64_MAX;
    description->ttl = 0;
    description->idle = DEFAULT_INACTIVE;
    if (!settings || !read_time(job, object, "valid", &description->ttl) ||
        !read_time(job, object, "inactive", &description->idle) ||
        !member_integer(job, object, "min_uses", 1, MIN_USES_MAX, &min_uses) ||
        !member_bytes(job, object, "keys_zone", &zone))
        return false;
    if (zone < ZONE_BYTES_MIN)
        return member_refuse(job, object, "keys_zone", "a size of \"12k\" or more");
    settings->zone_keys = zone == UINT64_MAX ? zone : keys_in_zone(zone);
    settings->has_valid = member_given(object, "valid");
    settings->updates_in_background = json_is_true(background);
    description->settings = settings;
    description->min_uses = (uint64_t)min_uses;

    if (settings->has_valid)
        buffer_printf(name, " valid=%s", number_format(description->ttl).text);
    if (description->idle != DEFAULT_INACTIVE)
        buffer_printf(name, " inactive=%s", number_format(description->idle).text);
    if (min_uses > 1)
        buffer_printf(name, " min_uses=%" PRId64, min_uses);
    if (zone != UINT64_MAX)
        buffer_printf(name, " keys_zone=%" PRIu64, zone);
    if (settings->updates_in_background)
        buffer_append_text(name, " background_update");
    return true;
}

static const char *const members[] = {
    "server", "valid", "inactive", "min_uses", "keys_zone", "background_update", "name"};

static const char *const signs[] = {"_cache_path", "proxy_pass", "fastcgi_pass",
                                    "worker_connections", NULL};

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
    .signs = signs,
    .read_current = nginx_read_current,
    .apply_current = nginx_apply_current,
    .check = nginx_check,
    .list_choices = nginx_list_choices,
    .list_changes = nginx_list_changes,
    .write_settings = nginx_write_settings,
    .write_site_change = nginx_write_site_change,
};
