/* What the advice may choose for nginx, and the lines of nginx.conf that say it. */
#include "servers/nginx/nginx.h"
#include "text/units.h"
#include "trace/working_set.h"

#include <inttypes.h>

/* A MiB of keys_zone holds about 8,000 keys, and a full zone is kept an eighth empty. */
enum { KEYS_PER_MIB = 7000, MANAGER_WAKES_WITHIN = 10 };

/* nginx deletes whatever it does not know in its cache's folder, so that cannot be / or ".". */
static bool is_plain_folder(const char *path) {
    enum { PATH_LENGTH_MAX = 255 };
    return strlen(path) <= PATH_LENGTH_MAX && !path[strspn(path, NAME_CHARACTERS "/.-+@")] &&
           path[strspn(path, "/.")];
}

bool nginx_check(const ServerQuestion *question) {
    enum { TEN_YEARS = 3650 * 86400 };
    const char *path = question->cache_path;
    const double ttl = question->ttl;
    if (ttl == NO_TTL)
        return job_fail(question->job, "nginx needs --ttl, since a log does not say how long an "
                                       "answer stays valid; add one such as --ttl 10m");
    if (ttl < 1 || ttl > TEN_YEARS || ttl != floor(ttl))
        return job_fail(question->job,
                        "ttl must be whole seconds from 1s to 3650d for nginx, not %s",
                        number_format(ttl).text);
    return !path || is_plain_folder(path) ||
           job_fail(question->job,
                    "cache_path must be a folder of its own, in up to 255 letters, digits and "
                    "/._-+@, not %s",
                    bytes_quote(bytes_of_text(path)).text);
}

/* Less than `valid` would drop answers that are still good, and more only keeps use counts. */
static json_int_t inactive_for(json_int_t valid) {
    return valid > DEFAULT_INACTIVE ? valid : DEFAULT_INACTIVE;
}

bool nginx_list_choices(const ServerQuestion *question, ServerChoices *choices) {
    static const char *const labels[] = {"proxy_cache_min_uses 1", "proxy_cache_min_uses 2"};
    const json_int_t valid = (json_int_t)question->ttl, inactive = inactive_for(valid);
    WorkingSet keys;
    if (!working_set_measure(question->job, question->trace,
                             (double)inactive + MANAGER_WAKES_WITHIN, true, &keys))
        return false;
    const json_int_t zone = (json_int_t)(keys.most / KEYS_PER_MIB + 1) << 20;
    for (int i = 0; i < 2; i++)
        server_add_choice(question->job, choices, labels[i],
                          json_pack("{ss, sI, sI, si, sI}", "server", "nginx", "valid", valid,
                                    "inactive", inactive, "min_uses", i + 1, "keys_zone", zone));
    return job_ok(question->job);
}

bool nginx_list_changes(const ServerQuestion *question, const json_t *cache, uint64_t capacity,
                        ServerChoices *changes) {
    (void)cache, (void)capacity;
    const json_int_t valid = 2 * (json_int_t)question->ttl;
    return server_add_choice(
        question->job, changes, "ttl",
        json_pack("{sI, sI}", "valid", valid, "inactive", inactive_for(valid)));
}

static uint64_t count_of(const json_t *cache, const char *name) {
    return (uint64_t)json_integer_value(json_object_get(cache, name));
}

/* The statuses are those that a log's reader takes as cacheable. nginx itself makes a 304 or a 206
 * out of a stored 200. */
bool nginx_write_settings(const ServerQuestion *question, const json_t *cache, uint64_t capacity,
                          json_t *settings, json_t *notes) {
    Job *job = question->job;
    server_add_line(job, settings,
                    "proxy_cache_path %s levels=1:2 keys_zone=cache:%s max_size=%s inactive=%s;",
                    question->cache_path ? question->cache_path : "/var/cache/nginx-proxy",
                    size_setting(count_of(cache, "keys_zone"), "km", "").text,
                    size_setting(capacity, "kmg", "").text,
                    duration_format((double)count_of(cache, "inactive")).text);
    server_add_line(job, settings, "proxy_cache_valid 200 203 301 302 308 %s;",
                    duration_format((double)count_of(cache, "valid")).text);
    server_add_line(job, settings, "proxy_cache_min_uses %" PRIu64 ";",
                    count_of(cache, "min_uses"));
    server_add_line(job, notes,
                    "Put these in the http block, and \"proxy_cache cache;\" in a location.");
    return nginx_write_key(question, settings, notes);
}
