/* The proxy_cache_key that makes nginx tell requests apart as the model does: by host and URL, less
 * any query parameters that are dropped. The user's own key stays if it does that, and otherwise
 * gains what it lacks, so that a cookie or a header in it is never lost. */
#include "base/memory.h"
#include "servers/nginx/nginx.h"

/* nginx's default key has only the upstream's name, which several sites may share. It stays in this
 * one so that nothing which the default keeps apart is merged. */
#define UPSTREAM "$proxy_host "
#define SITE "$scheme://$host:$server_port"
#define DEFAULT_KEY "$scheme$proxy_host$request_uri"
#define FILTERED_URI "$lrubloom_uri"

/* nginx reads a word of its configuration into a buffer of 4,096 bytes. */
enum { PATTERN_MAX = 3500 };

/* A map cannot delete every match of a pattern, so this one captures what lies between the matches.
 * Its subject ends every parameter with an &. Group 10 is a dropped parameter, and group 11 a run
 * of kept ones. A value can use only $1 to $9, which is enough for eight separate runs of dropped
 * parameters. A ninth stays in the key, which can cost a miss but never gives a wrong page. */
static bool write_map(const ServerQuestion *question, json_t *settings) {
    Job *job = question->job;
    if (json_is_true(question->drop_query))
        return server_add_line(job, settings,
                               "map $request_uri " FILTERED_URI " { \"~^([^?]*)\" $1; }");
    Buffer pattern = {.job = job};
    buffer_append_text(&pattern, "(?(DEFINE)((?:");
    server_append_parameters(&pattern, question->drop_query);
    buffer_append_text(&pattern, ")(?:=[^&]*)?&)((?:(?!(?10))[^&]*&)*))");
    if (pattern.size > PATTERN_MAX)
        return job_fail(job, "the query parameters to drop are too many for a line of nginx.conf; "
                             "use * in their names");
#define RUN "(?10)*((?11))"
    return server_add_line(job, settings,
                           "map \"$request_uri&\" " FILTERED_URI " { default \"$request_uri?\"; "
                           "\"~^([^?]*[?])(?:(?:(?10)|&)*$)?" RUN RUN RUN RUN RUN RUN RUN
                           "(?10)*(.*)%s\" $1$2$3$4$5$6$7$8$9; }",
                           buffer_text(&pattern));
}

/* Takes a variable such as $host or ${host} off the front of a key, and returns its name. */
static Bytes take_variable(const char **key) {
    const bool has_braces = (*key)[1] == '{';
    const char *name = *key + 1 + has_braces;
    const size_t length = strspn(name, NAME_CHARACTERS);
    *key = name + length + (has_braces && name[length] == '}');
    return (Bytes){(const uint8_t *)name, length};
}

/* `names` has a blank before and after each. */
static bool is_among(Bytes name, const char *names) {
    for (const char *at = names; at[1]; at = strchr(at + 1, ' '))
        if (strncasecmp(at + 1, (const char *)name.data, name.size) == 0 &&
            at[1 + name.size] == ' ')
            return true;
    return false;
}

static bool has_variable(const char *key, const char *names) {
    while ((key = strchr(key, '$')))
        if (is_among(take_variable(&key), names))
            return true;
    return false;
}

#define QUERY_VARIABLES " request_uri args query_string "

static const char *key_text(const NginxCurrent *nginx, const Directive *place) {
    const Directive *key = nginx_setting(nginx, place, "cache_key");
    return key ? conf_word(key, 1) : strcmp(nginx->module, "proxy") == 0 ? DEFAULT_KEY : "";
}

bool nginx_review_key(Job *job, Current *current) {
    const NginxCurrent *nginx = current->details;
    const char *key = key_text(nginx, nginx->places[0]);
    current->drops_query = has_variable(key, " uri ") && !has_variable(key, QUERY_VARIABLES);
    while ((key = strchr(key, '$'))) {
        const Bytes name = take_variable(&key);
        if (is_among(name, " scheme host http_host server_name server_port proxy_host "
                           "request_method uri is_args slice_range" QUERY_VARIABLES))
            continue;
        current->drops_query = false;
        return server_add_line(job, current->notes,
                               "The cache's key has $%.*s, but requests are taken to share a "
                               "copy just when they have the same host and URL.",
                               (int)name.size, name.data);
    }
    return true;
}

/* The one name of the server around a place: "" if it has none, NULL if several or a pattern. */
static const char *site_name(const Directive *place) {
    const Directive *names = conf_inherited(place, "server_name");
    const char *name = conf_word(names, 1);
    if (names && (names->count > 2 || conf_find(names->next, names->name) || strpbrk(name, "*~") ||
                  *name == '.'))
        return NULL;
    return strcmp(name, "_") == 0 ? "" : name;
}

static Bytes upstream_of(const NginxCurrent *nginx, const Directive *place) {
    Bytes host, path;
    nginx_split_key(bytes_of_text(conf_word(nginx_setting(nginx, place, "pass"), 1)), &host, &path);
    return host;
}

/* How many hosts the log's keys have, counted up to two. */
static unsigned count_hosts(const Trace *trace) {
    Bytes first = {0}, host, path;
    for (KeyId id = 0; trace->reading.is_log && id < trace->keys.count; id++) {
        nginx_split_key(dictionary_key(&trace->keys, id), &host, &path);
        if (first.size > 0 && host.size > 0 && !bytes_equal(host, first))
            return 2;
        first = host.size > 0 ? host : first;
    }
    return first.size > 0;
}

/* Whether a key keeps the place's site apart from every other. One without the host does so if the
 * site has a single name, and no other site with a cache can have the same key. */
static bool keeps_sites_apart(const NginxCurrent *nginx, const Directive *place, const char *key,
                              unsigned hosts) {
    const char *name = site_name(place);
    if (has_variable(key, " host http_host "))
        return true;
    if (!name || (!*name && hosts != 1))
        return false;
    bool is_alone = true;
    for (const Directive *other = nginx->http; other; other = conf_walk(nginx->http, other)) {
        if (!nginx_caches(nginx, other) ||
            (site_name(other) && strcmp(site_name(other), name) == 0))
            continue;
        const Bytes upstream = upstream_of(nginx, place);
        is_alone = false;
        if (!has_variable(key, " server_name ") &&
            (!has_variable(key, " proxy_host ") ||
             bytes_equal(upstream, upstream_of(nginx, other)) ||
             memchr(upstream.data, '$', upstream.size)))
            return false;
    }
    return !is_alone || hosts < 2;
}

/* The key in quotes, with the site in front if it lacks that, and its query filtered if need be. */
static const char *amend_key(Job *job, const char *key, bool adds_site, bool filters) {
    Buffer amended = {.job = job};
    if (!*key || strcmp(key, DEFAULT_KEY) == 0) {
        buffer_printf(&amended, "\"%s" SITE "%s\"", *key ? UPSTREAM : "",
                      filters ? FILTERED_URI : "$request_uri");
        return buffer_text(&amended);
    }
    buffer_append_text(&amended, adds_site ? "\"" SITE " " : "\"");
    while (*key) {
        const char *start = key;
        const Bytes name = *key == '$' ? take_variable(&key) : (Bytes){(const uint8_t *)key++, 0};
        if (filters && is_among(name, QUERY_VARIABLES))
            buffer_append_text(&amended, "${lrubloom_uri}");
        else if (!filters || !is_among(name, " is_args "))
            buffer_printf(&amended, "%s%.*s", strchr("\"\\", *start) ? "\\" : "",
                          (int)(key - start), start);
    }
    buffer_append_byte(&amended, '"');
    return buffer_text(&amended);
}

/* A key that is set inside the http block must be changed where it stands, which a note says. */
static bool write_own_keys(const ServerQuestion *question, json_t *settings, json_t *notes) {
    Job *job = question->job;
    const NginxCurrent *nginx = nginx_current(question);
    const Directive *http_key = nginx_setting(nginx, nginx->http, "cache_key");
    const Directive **changed = memory_allocate(job, nginx->place_count, sizeof http_key);
    const unsigned hosts = count_hosts(question->trace);
    const char *new_http_key = NULL;
    size_t changes = 0;
    bool needs_map = false;
    for (size_t i = 0; changed && i < nginx->place_count && job_advance(job, 0); i++) {
        const Directive *place = nginx->places[i], *own = nginx_setting(nginx, place, "cache_key");
        const char *key = key_text(nginx, place);
        const bool adds_site = !keeps_sites_apart(nginx, place, key, hosts);
        const bool filters = server_drops_query(question->drop_query) &&
                             (!*key || has_variable(key, QUERY_VARIABLES));
        needs_map |= filters || (server_drops_query(question->drop_query) &&
                                 has_variable(key, " lrubloom_uri "));
        size_t earlier = 0;
        while (earlier < changes && changed[earlier] != own)
            earlier++;
        if (!(adds_site || filters) || earlier < changes)
            continue;
        changed[changes++] = own;
        key = amend_key(job, key, !has_variable(key, " host http_host "), filters);
        if (own == http_key)
            new_http_key = key;
        else
            server_add_line(job, notes, "Change the key on %s to %s.",
                            config_line_name(job, own->line), key);
    }
    if (needs_map)
        write_map(question, settings);
    if (new_http_key)
        server_add_line(job, settings, "%s_cache_key %s;", nginx->module, new_http_key);
    else if (http_key)
        conf_write(job, settings, http_key, NULL, "");
    if (changes > 0)
        server_add_line(job, notes, "The key changes %s. A new key empties a running cache.",
                        needs_map
                            ? "to drop those parameters"
                            : "since without the host it can give one site's page to another");
    return job_ok(job);
}

bool nginx_write_key(const ServerQuestion *question, json_t *settings, json_t *notes) {
    Job *job = question->job;
    const bool drops = server_drops_query(question->drop_query);
    if (nginx_current(question))
        return write_own_keys(question, settings, notes);
    return (!drops || write_map(question, settings)) &&
           server_add_line(job, settings, "proxy_cache_key %s;",
                           amend_key(job, DEFAULT_KEY, true, drops)) &&
           server_add_line(job, notes, "A new key empties a running cache. %s.",
                           drops ? "Add to it any cookie or header that yours has"
                                 : "If yours has $host, keep it");
}
