/* Finds in nginx.conf the caches that a log's requests went through, and their settings. */
#include "base/memory.h"
#include "servers/nginx/nginx.h"
#include "text/units.h"

#include <stdio.h>

/* Each has the same directives under its own prefix. */
static const char *const modules[] = {"proxy", "fastcgi", "uwsgi", "scgi"};

const Directive *nginx_setting(const NginxCurrent *nginx, const Directive *block,
                               const char *suffix) {
    char name[64];
    snprintf(name, sizeof name, "%s_%s", nginx->module, suffix);
    return conf_inherited(block, name);
}

bool nginx_caches(const NginxCurrent *nginx, const Directive *block) {
    const Directive *pass = block->children ? nginx_setting(nginx, block, "pass") : NULL;
    const Directive *cache =
        pass && pass->parent == block ? nginx_setting(nginx, block, "cache") : NULL;
    return cache && !conf_has_word(cache, "off");
}

bool nginx_logs(const NginxCurrent *nginx, const Directive *block) {
    const Directive *log = nginx->log ? conf_inherited(block, "access_log") : NULL;
    while (log && strcmp(conf_word(log, 1), conf_word(nginx->log, 1)) != 0)
        log = conf_find(log->next, "access_log");
    return log || !nginx->log;
}

static const char *last_word(const Directive *directive) {
    return conf_word(directive, directive->count - 1);
}

const Directive *nginx_valid(const NginxCurrent *nginx, const Directive *block, double *seconds) {
    const Directive *valid = nginx_setting(nginx, block, "cache_valid");
    while (valid && valid->count > 2 &&
           !conf_has_word(&(Directive){.words = valid->words, .count = valid->count - 1}, "200") &&
           !conf_has_word(valid, "any"))
        valid = conf_find(valid->next, valid->name);
    return valid && duration_parse(bytes_of_text(last_word(valid)), seconds) ? valid : NULL;
}

static bool parse_time(const char *text, double *seconds) {
    return duration_parse(bytes_of_text(text), seconds) && *seconds == floor(*seconds) &&
           *seconds < 0x1p53;
}

static bool parse_min_uses(const Directive *directive, Number *uses) {
    return directive->count == 2 && number_parse(bytes_of_text(last_word(directive)), uses) &&
           number_is_whole_within(*uses, 0, MIN_USES_MAX);
}

/* Refuses a value that nginx would, wherever it stands. A missing ; shows as one too. */
static bool check_values(Job *job, const Directive *http) {
    for (const Directive *each = http; each; each = conf_walk(http, each)) {
        const char *suffix = strstr(each->name, "_cache");
        double seconds;
        Number uses;
        if (!suffix || strncmp(each->name, "open_", strlen("open_")) == 0 ||
            strcmp(conf_word(each->parent, 0), "map") == 0)
            continue;
        if (strcmp(suffix, "_cache_valid") == 0) {
            bool is_sound = parse_time(last_word(each), &seconds);
            for (size_t i = 1; i + 1 < each->count; i++)
                is_sound &= strlen(conf_word(each, i)) == 3;
            if (!is_sound)
                return config_refuse(job, each->line,
                                     "it needs statuses and then a time such as 10m");
        }
        if (strcmp(suffix, "_cache_min_uses") == 0 && !parse_min_uses(each, &uses))
            return config_refuse(job, each->line, "it needs a number of uses up to 1023");
        if (strcmp(suffix, "_cache_key") == 0 && each->count != 2)
            return config_refuse(job, each->line, "a key must be one word; is a ; missing?");
    }
    return true;
}

static bool read_zone(Job *job, const Directive *directive, Zone *zone) {
    *zone = (Zone){directive, .inactive = DEFAULT_INACTIVE};
    for (size_t i = 2; i < directive->count; i++) {
        const char *word = conf_word(directive, i), *value = strchr(word, '=');
        if (!value++)
            return config_refuse(job, directive->line,
                                 "each word after the path must be name=value; is a ; missing?");
        if (strncmp(word, "keys_zone=", strlen("keys_zone=")) == 0) {
            zone->name = (Bytes){(const uint8_t *)value, strcspn(value, ":")};
            value += zone->name.size;
            zone->keys_word =
                *value && size_parse(bytes_of_text(value + 1), &zone->keys_bytes) ? i : 0;
        } else if (strncmp(word, "max_size=", strlen("max_size=")) == 0) {
            zone->size_word = i;
            if (!config_binary_size(value, &zone->max_size))
                return config_refuse(job, directive->line, "max_size must be a size such as 10g");
        } else if (strncmp(word, "inactive=", strlen("inactive=")) == 0) {
            zone->inactive_word = i;
            if (!parse_time(value, &zone->inactive))
                return config_refuse(job, directive->line, "inactive must be a time such as 60m");
        }
    }
    return (zone->keys_word && zone->name.size > 0 && zone->keys_bytes >= ZONE_BYTES_MIN) ||
           config_refuse(job, directive->line, "it needs a zone such as keys_zone=cache:10m");
}

static const char *file_name(const char *path) {
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

/* The access_log with this path, or else the one whose file's name best begins the log's, as
 * access.log begins access.log.2.gz. */
static const Directive *find_log(const Directive *http, const char *log_path) {
    const Directive *best = NULL;
    size_t best_length = 0;
    for (const Directive *each = http; log_path && each; each = conf_walk(http, each)) {
        const char *path = strcmp(each->name, "access_log") == 0 ? conf_word(each, 1) : "";
        const char *name = file_name(path);
        const size_t length = strncmp(log_path, path, strlen(path)) == 0              ? strlen(path)
                              : strncmp(file_name(log_path), name, strlen(name)) == 0 ? strlen(name)
                                                                                      : 0;
        if (length > best_length && strcmp(path, "off") != 0) {
            best = each;
            best_length = length;
        }
    }
    return best;
}

static bool find_places(Job *job, NginxCurrent *nginx) {
    size_t room = 0;
    bool has_main = false;
    for (const Directive *each = nginx->http; each && job_advance(job, 0);
         each = conf_walk(nginx->http, each)) {
        if (!nginx_caches(nginx, each) || !nginx_logs(nginx, each))
            continue;
        nginx->places =
            memory_reserve(job, nginx->places, &room, nginx->place_count + 1, sizeof each);
        if (!nginx->places)
            return false;
        const Directive **place = &nginx->places[nginx->place_count++];
        *place = each;
        if (!has_main && strcmp(last_word(each), "/") == 0 && !conf_has_word(each, "=")) {
            *place = nginx->places[0];
            nginx->places[0] = each;
            has_main = true;
        }
    }
    return job_ok(job);
}

/* Takes the first module whose cache the log's requests reach, or else the first with a cache. */
static bool find_module(Job *job, NginxCurrent *nginx, json_t *notes) {
    const char *first = NULL;
    for (size_t i = 0; i < COUNT_OF(modules) && nginx->place_count == 0; i++) {
        nginx->module = modules[i];
        if (!nginx_setting(nginx, nginx->http, "cache_path"))
            continue;
        first = first ? first : modules[i];
        if (!find_places(job, nginx))
            return false;
    }
    if (nginx->place_count > 0)
        return true;
    if (!first)
        return job_fail(
            job, "the current configuration has no proxy_cache_path; give the whole of it, as "
                 "nginx -T prints it, or leave it out if there is no cache yet");
    nginx->module = first;
    nginx->places = &nginx->http;
    nginx->place_count = 1;
    return !conf_find(nginx->http->children, "server") ||
           server_add_line(job, notes, "No location that writes this log has %s_cache yet.", first);
}

/* A zone that is named by a variable, or not at all, could be any. */
static bool uses_zone(const NginxCurrent *nginx, const Directive *place, const Zone *zone) {
    const char *name = conf_word(nginx_setting(nginx, place, "cache"), 1);
    return place == nginx->http || strchr(name, '$') ||
           bytes_equal(bytes_of_text(name), zone->name);
}

static bool find_zones(Job *job, NginxCurrent *nginx) {
    size_t room = 0;
    bool has_main = false;
    for (const Directive *path = nginx_setting(nginx, nginx->http, "cache_path");
         path && job_advance(job, 0); path = conf_find(path->next, path->name)) {
        nginx->zones =
            memory_reserve(job, nginx->zones, &room, nginx->zone_count + 1, sizeof(Zone));
        Zone zone;
        if (!nginx->zones || !read_zone(job, path, &zone))
            return false;
        size_t place = 0;
        while (place < nginx->place_count && !uses_zone(nginx, nginx->places[place], &zone))
            place++;
        if (place < nginx->place_count)
            nginx->zones[nginx->zone_count++] = zone;
        if (place == 0 && !has_main) {
            nginx->zones[nginx->zone_count - 1] = nginx->zones[0];
            nginx->zones[0] = zone;
            has_main = true;
        }
    }
    return job_ok(job) &&
           (has_main || config_refuse(job, nginx_setting(nginx, nginx->places[0], "cache")->line,
                                      "no proxy_cache_path has this zone"));
}

/* Several zones are taken as one cache with all their room. */
static bool describe(Job *job, const NginxCurrent *nginx, Current *current) {
    const Directive *place = nginx->places[0],
                    *min_uses = nginx_setting(nginx, place, "cache_min_uses");
    uint64_t keys_bytes = 0;
    bool has_limits = true;
    for (const Zone *zone = nginx->zones; zone < nginx->zones + nginx->zone_count; zone++) {
        keys_bytes = min_u64(keys_bytes + zone->keys_bytes, INT64_MAX);
        current->capacity = min_u64(current->capacity + zone->max_size, INT64_MAX);
        has_limits &= zone->max_size > 0;
    }
    current->capacity *= has_limits;
    double valid;
    Number uses = {.integer = 1};
    if (nginx_valid(nginx, place, &valid))
        current_set(job, current, "valid", json_integer((json_int_t)valid));
    if (min_uses)
        parse_min_uses(min_uses, &uses);
    current_set(job, current, "inactive", json_integer((json_int_t)nginx->zones[0].inactive));
    current_set(job, current, "min_uses", json_integer(uses.integer > 0 ? uses.integer : 1));
    current_set(job, current, "keys_zone", json_integer((json_int_t)keys_bytes));
    if (conf_has_word(nginx_setting(nginx, place, "cache_background_update"), "on") &&
        conf_has_word(nginx_setting(nginx, place, "cache_use_stale"), "updating"))
        current_set(job, current, "background_update", json_true());
    if (nginx->zone_count > 1)
        server_add_line(
            job, current->notes,
            "This log's requests go through %zu caches, which are taken as one "
            "and keep their shares of the room. To size each, give it an access_log of its own.",
            nginx->zone_count);
    return job_ok(job);
}

static bool list_settings(Job *job, const NginxCurrent *nginx, json_t *settings) {
    static const char *const suffixes[] = {
        "cache_key",        "cache_valid",     "cache_min_uses",
        "cache_revalidate", "cache_use_stale", "cache_background_update",
        "ignore_headers",   "cache_bypass",    "no_cache"};
    for (size_t i = 0; i < nginx->zone_count; i++)
        conf_write(job, settings, nginx->zones[i].directive, NULL, "");
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        for (const Directive *each = nginx_setting(nginx, nginx->places[0], suffixes[i]); each;
             each = conf_find(each->next, each->name))
            conf_write(job, settings, each, NULL, "");
    return job_ok(job);
}

/* NULL for "combined", which needs no pattern, and where the log could be any of several. */
static const char *find_log_format(Job *job, const NginxCurrent *nginx) {
    const Directive *log = nginx->log ? nginx->log : conf_inherited(nginx->places[0], "access_log");
    if (!log || (!nginx->log && conf_find(log->next, log->name)))
        return NULL;
    const Directive *format = conf_find(nginx->http->children, "log_format");
    while (format && strcmp(conf_word(format, 1), conf_word(log, 2)) != 0)
        format = conf_find(format->next, format->name);
    Buffer text = {.job = job};
    for (size_t i = 2; format && i < format->count; i++)
        if (i > 2 || strncmp(conf_word(format, i), "escape=", strlen("escape=")) != 0)
            buffer_append_text(&text, conf_word(format, i));
    return text.size > 0 ? buffer_text(&text) : NULL;
}

bool nginx_read_current(ConfigReader *reader, const ConfigFile *file, Current *current) {
    Job *job = reader->job;
    const Directive *root = conf_parse(reader, file);
    NginxCurrent *nginx = root ? memory_allocate(job, 1, sizeof *nginx) : NULL;
    if (!nginx)
        return false;
    const Directive *http = conf_find(root->children, "http");
    nginx->http = http ? http : root;
    nginx->log = find_log(nginx->http, reader->log_path);
    current->details = nginx;
    if (!check_values(job, nginx->http) || !find_module(job, nginx, current->notes) ||
        !find_zones(job, nginx))
        return false;
    current->log_format = find_log_format(job, nginx);
    return describe(job, nginx, current) && list_settings(job, nginx, current->settings) &&
           nginx_review_key(job, current);
}
