/* What the advice may choose for nginx, and the lines of nginx.conf that say it. */
#include "base/memory.h"
#include "servers/nginx/nginx.h"
#include "text/units.h"
#include "trace/working_set.h"

#include <inttypes.h>

/* A MiB of keys_zone holds about 8,000 keys, and a full zone is kept an eighth empty. */
enum { KEYS_PER_MIB = 7000, MANAGER_WAKES_WITHIN = 10, DAY = 86400, TEN_YEARS = 3650 * DAY };

/* nginx deletes whatever it does not know in its cache's folder, so that cannot be / or ".". */
static bool is_plain_folder(const char *path) {
    enum { PATH_LENGTH_MAX = 255 };
    return strlen(path) <= PATH_LENGTH_MAX && !path[strspn(path, NAME_CHARACTERS "/.-+@")] &&
           path[strspn(path, "/.")];
}

bool nginx_check(const ServerQuestion *question) {
    const char *path = question->cache_path;
    const double ttl = question->ttl;
    if (ttl != NO_TTL && (ttl < 1 || ttl > TEN_YEARS || ttl != floor(ttl)))
        return job_fail(question->job,
                        "ttl must be whole seconds from 1s to 3650d for nginx, not %s",
                        number_format(ttl).text);
    return !path || is_plain_folder(path) ||
           job_fail(question->job,
                    "cache_path must be a folder of its own, in up to 255 letters, digits and "
                    "/._-+@, not %s",
                    bytes_quote(bytes_of_text(path)).text);
}

static uint64_t count_of(const json_t *cache, const char *name) {
    return (uint64_t)json_integer_value(json_object_get(cache, name));
}

static const json_t *current_cache(const ServerQuestion *question) {
    return question->current ? question->current->cache : NULL;
}

/* The time of proxy_cache_valid, or NO_TTL if there is to be none. */
static double choose_valid(const ServerQuestion *question) {
    const json_t *own = json_object_get(current_cache(question), "valid");
    if (question->ttl != NO_TTL)
        return question->ttl;
    return own                       ? json_number_value(own)
           : nginx_current(question) ? NO_TTL
                                     : server_default_ttl(question->trace);
}

static double period_of(const Trace *trace) {
    return fmax(trace->reading.last_time - trace->reading.first_time, 1);
}

/* nginx removes a file that goes unused for `inactive`, even a fresh one, so this must cover the
 * origin's own TTLs. For those it stops at a day, or at the log's period if that is longer. */
static uint64_t ample_inactive(const ServerQuestion *question, double valid) {
    const double days = DAY * ceil(period_of(question->trace) / DAY);
    const bool uses_stale = json_object_get(current_cache(question), "background_update");
    const double longest = uses_stale              ? days
                           : question->trace->ttls ? fmin(longest_ttl(question->trace, 0), days)
                                                   : 0;
    const double least = valid == NO_TTL ? DEFAULT_INACTIVE : fmax(valid, DEFAULT_INACTIVE);
    return (uint64_t)fmax(least, fmin(60 * ceil(longest / 60), TEN_YEARS));
}

static uint64_t zone_bytes(double keys) {
    return ((uint64_t)fmin(keys, 1e12) / KEYS_PER_MIB + 1) << 20;
}

/* The user's own cache, if known, with these settings. */
static json_t *describe(const ServerQuestion *question, double valid, uint64_t inactive,
                        uint64_t min_uses, uint64_t zone) {
    Job *job = question->job;
    return document_keep(
        job, json_pack("{ss, sO*, sI, sI, sI, sO*}", "server", "nginx", "valid",
                       server_ttl_value(job, valid), "inactive", (json_int_t)inactive, "min_uses",
                       (json_int_t)min_uses, "keys_zone", (json_int_t)zone, "background_update",
                       json_object_get(current_cache(question), "background_update")));
}

static uint64_t most_hits(const ServerQuestion *question, json_t *cache) {
    return job_ok(question->job) ? question->most_hits(question->context, cache) : 0;
}

static void add_choice(const ServerQuestion *question, ServerChoices *choices, json_t *cache,
                       bool names_inactive) {
    Buffer label = {.job = question->job};
    buffer_printf(&label, "proxy_cache_min_uses %" PRIu64, count_of(cache, "min_uses"));
    if (names_inactive)
        buffer_printf(&label, " with inactive=%s",
                      duration_format((double)count_of(cache, "inactive")).text);
    server_add_choice(question->job, choices, buffer_text(&label), json_incref(cache));
}

/* A longer `inactive` never loses a hit while min_uses is 1, but the user's own stays unless it
 * costs one read in a thousand. With min_uses it is also the time within which uses are counted, so
 * a short one is tried too. The user's own min_uses comes first, unless it keeps the target out of
 * reach. */
bool nginx_list_choices(const ServerQuestion *question, ServerChoices *choices) {
    const Trace *trace = question->trace;
    const json_t *own = current_cache(question);
    const double valid = choose_valid(question);
    if (valid == NO_TTL && !trace->ttls && !trace->rules)
        return job_fail(question->job,
                        "nginx needs %s, since this log does not say how long an answer stays "
                        "valid; add one such as 10m",
                        job_remedy(question->job, "a ttl", "--ttl"));
    uint64_t inactive = max_u64(ample_inactive(question, valid), count_of(own, "inactive"));
    WorkingSet keys;
    if (!working_set_measure(question->job, trace, (double)inactive + MANAGER_WAKES_WITHIN, true,
                             &keys))
        return false;
    const uint64_t zone = max_u64(zone_bytes((double)keys.most), count_of(own, "keys_zone"));
    if (own && count_of(own, "inactive") < inactive &&
        most_hits(question, describe(question, valid, count_of(own, "inactive"), 1, zone)) +
                trace->reading.reads / 1000 >=
            most_hits(question, describe(question, valid, inactive, 1, zone)))
        inactive = count_of(own, "inactive");

    uint64_t uses = own            ? count_of(own, "min_uses")
                    : trace->rules ? min_u64(max_u64(trace->rules->min_uses, 1), MIN_USES_MAX)
                                   : 1;
    if (uses > 1 && question->target_hits >
                        most_hits(question, describe(question, valid, inactive, uses, zone)))
        uses = 1;
    add_choice(question, choices, describe(question, valid, inactive, uses, zone), false);
    add_choice(question, choices, describe(question, valid, inactive, uses == 1 ? 2 : 1, zone),
               false);
    if (trace->ttls && inactive > DEFAULT_INACTIVE && period_of(trace) > DEFAULT_INACTIVE)
        add_choice(question, choices, describe(question, valid, DEFAULT_INACTIVE, 2, zone), true);
    return job_ok(question->job);
}

bool nginx_list_changes(const ServerQuestion *question, const json_t *cache, uint64_t capacity,
                        ServerChoices *changes) {
    (void)capacity;
    const uint64_t valid = 2 * count_of(cache, "valid");
    return valid == 0 ||
           server_add_choice(question->job, changes, "ttl",
                             json_pack("{sI, sI}", "valid", (json_int_t)valid, "inactive",
                                       (json_int_t)max_u64(valid, count_of(cache, "inactive"))));
}

/* The model's zone has room for the log's keys. A cache that keeps them for longer than the log
 * lasts gains keys at the log's rate until its files fill it. */
static uint64_t lasting_zone(const Trace *trace, const json_t *cache, uint64_t capacity) {
    double bytes = 0;
    for (uint32_t i = 0, next_id = 0; i < trace->count; i++)
        if (trace->ids[i] == next_id && ++next_id && trace_op_at(trace, i) != OP_PASS)
            bytes += fmax((double)trace->sizes[i], BLOCK_BYTES);
    const double keys = (double)trace_scale_up(trace, trace->keys.count);
    const double by_time = keys * (double)count_of(cache, "inactive") / period_of(trace);
    const double by_room =
        trace->keys.count * (double)capacity / fmax(bytes, (double)capacity / 1e12);
    return max_u64(count_of(cache, "keys_zone"), zone_bytes(fmin(by_time, by_room)));
}

static const char *option_text(Job *job, const char *name, const char *value) {
    Buffer text = {.job = job};
    buffer_printf(&text, "%s%s", name, value);
    return buffer_text(&text);
}

/* The user's own line, with the zone's share of the room. Only the main zone's other values change.
 */
static bool write_own_path(const ServerQuestion *question, const Zone *zone, const json_t *cache,
                           uint64_t size, uint64_t keys_bytes, json_t *settings) {
    Job *job = question->job;
    const NginxCurrent *nginx = nginx_current(question);
    const char **changes = memory_allocate(job, zone->directive->count, sizeof *changes);
    Buffer more = {.job = job}, keys = {.job = job};
    if (!changes)
        return false;
    changes[zone->size_word] = option_text(job, "max_size=", size_setting(size, "kmg", "").text);
    if (!zone->size_word)
        buffer_printf(&more, " %s", changes[0]);
    const double inactive = (double)count_of(cache, "inactive");
    if (inactive != nginx->zones[0].inactive &&
        (zone == nginx->zones || inactive > zone->inactive)) {
        changes[zone->inactive_word] =
            option_text(job, "inactive=", duration_format(inactive).text);
        if (!zone->inactive_word)
            buffer_printf(&more, " %s", changes[0]);
    }
    if (keys_bytes > zone->keys_bytes) {
        const char *written = zone->directive->words[zone->keys_word].written;
        buffer_printf(&keys, "%.*s:%s%.*s", (int)strcspn(written, ":"), written,
                      size_setting(keys_bytes, "km", "").text, *written != 'k', written);
        changes[zone->keys_word] = buffer_text(&keys);
    }
    changes[0] = NULL;
    changes[1] = zone == nginx->zones ? question->cache_path : NULL;
    return conf_write(job, settings, zone->directive, changes, buffer_text(&more));
}

static bool write_own_paths(const ServerQuestion *question, const json_t *cache, uint64_t capacity,
                            json_t *settings) {
    const NginxCurrent *nginx = nginx_current(question);
    const uint64_t total = question->current->capacity,
                   keys_bytes = lasting_zone(question->trace, cache, capacity);
    const bool needs_keys = keys_bytes > count_of(current_cache(question), "keys_zone");
    for (const Zone *zone = nginx->zones; zone < nginx->zones + nginx->zone_count; zone++) {
        const double share =
            total > 0 ? (double)zone->max_size / (double)total : 1 / (double)nginx->zone_count;
        const uint64_t size = nginx->zone_count == 1
                                  ? capacity
                                  : (uint64_t)ceil(share * (double)capacity / 1024) << 10;
        write_own_path(question, zone, cache, size,
                       needs_keys ? (uint64_t)ceil(share * (double)(keys_bytes >> 20)) << 20 : 0,
                       settings);
    }
    return job_ok(question->job);
}

/* Whether the directive is one of the cache's that the advice repeats as it stands. */
static bool is_repeated(const NginxCurrent *nginx, const Directive *directive) {
    const size_t length = strlen(nginx->module);
    if (strncmp(directive->name, nginx->module, length) != 0)
        return false;
    const char *suffix = directive->name + length;
    return strcmp(suffix, "_no_cache") == 0 || strcmp(suffix, "_ignore_headers") == 0 ||
           (strncmp(suffix, "_cache_", strlen("_cache_")) == 0 &&
            strcmp(suffix, "_cache_path") != 0 && strcmp(suffix, "_cache_key") != 0 &&
            strcmp(suffix, "_cache_min_uses") != 0);
}

/* No proxy_cache_valid is ever added, nor moved out of its location, since either would store
 * answers that are not stored now. Only its time can change. */
static bool write_own_rules(const ServerQuestion *question, const json_t *cache, json_t *settings,
                            json_t *notes) {
    Job *job = question->job;
    const NginxCurrent *nginx = nginx_current(question);
    double own_seconds = 0;
    const double seconds = (double)count_of(cache, "valid");
    const Directive *valid = nginx_valid(nginx, nginx->places[0], &own_seconds);
    const char **changes = memory_allocate(job, valid ? valid->count : 1, sizeof *changes);
    if (!changes)
        return false;
    if (valid && seconds != own_seconds) {
        changes[valid->count - 1] = option_text(job, "", duration_format(seconds).text);
        server_add_line(job, notes, "The time on %s changes from %s to %s%s.",
                        config_line_name(job, valid->line), duration_format(own_seconds).text,
                        changes[valid->count - 1],
                        seconds > own_seconds ? ", so answers may be that much older" : "");
    } else if (!valid && seconds > 0) {
        server_add_line(
            job, notes,
            "The TTL is taken to come from the origin's headers, as you have no %s_cache_valid.",
            nginx->module);
    }
    for (const Directive *each = nginx->http->children; each; each = each->next)
        if (is_repeated(nginx, each))
            conf_write(job, settings, each, each == valid ? changes : NULL, "");

    const Directive *own = nginx_setting(nginx, nginx->places[0], "cache_min_uses");
    const Directive *outer = nginx_setting(nginx, nginx->http, "cache_min_uses");
    const uint64_t uses = count_of(cache, "min_uses");
    const bool is_changed = uses != count_of(current_cache(question), "min_uses");
    if (is_changed && own != outer)
        server_add_line(job, notes, "Change the uses on %s to %" PRIu64 ".",
                        config_line_name(job, own->line), uses);
    if (is_changed && own == outer)
        server_add_line(job, settings, "%s_cache_min_uses %" PRIu64 ";", nginx->module, uses);
    else if (outer)
        conf_write(job, settings, outer, NULL, "");
    return job_ok(job);
}

/* Whether the log has paths that nginx does not store, though no header is known to forbid it. */
static bool has_unstored_paths(const Rules *rules) {
    for (size_t i = 0; rules && i < rules->family_count; i++)
        if (rules->families[i].passes[PASS_NEVER_STORED] > 0)
            return true;
    return false;
}

/* The statuses are those that a log's reader takes as cacheable. nginx itself makes a 304 or a 206
 * out of a stored 200. */
static bool write_new_lines(const ServerQuestion *question, const json_t *cache, uint64_t capacity,
                            json_t *settings, json_t *notes) {
    Job *job = question->job;
    server_add_line(job, settings,
                    "proxy_cache_path %s levels=1:2 keys_zone=cache:%s max_size=%s inactive=%s;",
                    question->cache_path ? question->cache_path : "/var/cache/nginx-proxy",
                    size_setting(lasting_zone(question->trace, cache, capacity), "km", "").text,
                    size_setting(capacity, "kmg", "").text,
                    duration_format((double)count_of(cache, "inactive")).text);
    server_add_line(job, notes,
                    "Put these in the http block, and \"proxy_cache cache;\" in a location.");
    if (count_of(cache, "valid") == 0) {
        server_add_line(job, notes, "Keep any proxy_cache_valid that you have.");
    } else {
        server_add_line(job, settings, "proxy_cache_valid 200 203 301 302 308 %s;",
                        duration_format((double)count_of(cache, "valid")).text);
        if (has_unstored_paths(question->trace->rules))
            server_add_line(
                job, notes,
                "Some paths are never stored now. If they are private and no header says so, "
                "proxy_cache_valid would share them: keep it out of their locations.");
    }
    return server_add_line(job, settings, "proxy_cache_min_uses %" PRIu64 ";",
                           count_of(cache, "min_uses"));
}

bool nginx_write_settings(const ServerQuestion *question, const json_t *cache, uint64_t capacity,
                          json_t *settings, json_t *notes) {
    const bool is_written =
        nginx_current(question)
            ? server_add_line(question->job, notes,
                              "These take the place of your own lines in the http block.") &&
                  write_own_paths(question, cache, capacity, settings) &&
                  write_own_rules(question, cache, settings, notes)
            : write_new_lines(question, cache, capacity, settings, notes);
    return is_written && nginx_write_key(question, settings, notes);
}

/* Where the key is set in a location, a note tells how to change it, and that must do as a line. */
static bool write_filtered_key(const ServerQuestion *question, SiteChange *change) {
    Job *job = question->job;
    ServerQuestion filtered = *question;
    json_t *names = document_keep(job, json_deep_copy(change->parameters));
    json_t *notes = document_keep(job, json_array());
    if (json_is_array(question->drop_query) &&
        json_array_extend(names, (json_t *)question->drop_query) != 0)
        return job_out_of_memory(job);
    filtered.drop_query = names;
    Buffer text = {.job = job};
    nginx_write_key(&filtered, change->lines, notes);
    for (size_t i = 0; i + 1 < json_array_size(notes); i++)
        buffer_printf(&text, "%s ", json_string_value(json_array_get(notes, i)));
    buffer_append_text(&text, "Put this in the http block. A new key empties the cache.");
    change->instruction = buffer_text(&text);
    return job_ok(job);
}

bool nginx_write_site_change(const ServerQuestion *question, SiteChange *change) {
    Job *job = question->job;
    const NginxCurrent *nginx = nginx_current(question);
    const char *module = nginx ? nginx->module : "proxy";
    if (change->kind == SITE_DROP_QUERY)
        return write_filtered_key(question, change);
    if (change->kind == SITE_NO_BYPASS) {
        change->instruction = "Put this in a location for those paths, in place of its own rules.";
        return server_add_line(job, change->lines, "%s_cache_bypass 0; %s_no_cache 0;", module,
                               module);
    }
    if (change->kind == SITE_NO_VARY) {
        /* nginx picks a variant by the client's own header, whatever it sends to the origin. */
        change->instruction =
            "Put this in each location that uses the cache, beside the headers that it sets.";
        const char *header = strcmp(module, "proxy") == 0 ? "set_header Accept-Encoding"
                                                          : "param HTTP_ACCEPT_ENCODING";
        return server_add_line(job, change->lines, "%s_%s gzip; %s_ignore_headers Vary; gunzip on;",
                               module, header, module);
    }
    if (change->ttl > 0 && nginx &&
        conf_has_word(nginx_setting(nginx, nginx->places[0], "ignore_headers"), "cache-control")) {
        change->instruction = "Put this in a location for those paths.";
        const unsigned status = change->family->http_status;
        return server_add_line(job, change->lines, "%s_cache_valid %u %s;", module,
                               status ? status : 200, duration_format(change->ttl).text);
    }
    return true;
}
