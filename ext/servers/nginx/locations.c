/* Routes each key of a log to its location in nginx.conf, which says whether it is cached and, for
 * an answer without headers, for how long. */
#include "base/memory.h"
#include "servers/nginx/nginx.h"

#include <regex.h>

/* A location, or a server block, whose children are its locations. */
typedef struct Route {
    Bytes pattern;
    char kind; /* = for an exact path, / for a prefix, ^ for one that shuts out regexes, ~ or * */
    regex_t regex;
    bool is_compiled;
    bool has_own_ttl;     /* its proxy_cache_valid is not the main place's */
    bool ignores_headers; /* its TTL holds whatever the answer says */
    bool is_cached, may_redirect;
    double valid; /* or NO_TTL */
    struct Route *children, *next;
    const Directive *block;
} Route;

static void free_route(void *resource) {
    Route *route = resource;
    if (route->is_compiled)
        regfree(&route->regex);
}

/* Turns the usual part of PCRE into a POSIX expression, and leaves any other uncompiled. Counts and
 * many a + are left out too, since regcomp() takes memory exponential in them. */
static void compile(Job *job, Route *route) {
    enum { LENGTH_MAX = 1000, PLUSES_MAX = 6 };
    Buffer posix = {.job = job};
    unsigned pluses = 0;
    bool is_in_brackets = false;
    for (const char *at = (const char *)route->pattern.data; *at; at++) {
        is_in_brackets = *at == '[' || (is_in_brackets && *at != ']');
        pluses += *at == '+';
        if (*at == '\\' && (at[1] == 'd' || at[1] == 'w')) {
            buffer_printf(&posix, is_in_brackets ? "%s" : "[%s]",
                          *++at == 'd' ? "0-9" : "[:alnum:]_");
        } else if (*at == '\\' && at[1] && !strchr(NAME_CHARACTERS "]^<>`'", at[1])) {
            buffer_printf(&posix, is_in_brackets ? "[.%c.]" : "[%c]", *++at);
        } else if (*at == '\\' || *at == '{' || (at[0] == '(' && at[1] == '?' && at[2] != ':')) {
            return;
        } else {
            buffer_append_byte(&posix, (uint8_t)*at);
            at += at[0] == '(' && at[1] == '?' ? 2 : 0;
        }
    }
    route->is_compiled =
        route->pattern.size <= LENGTH_MAX && pluses <= PLUSES_MAX &&
        regcomp(&route->regex, buffer_text(&posix),
                REG_EXTENDED | REG_NOSUB | (route->kind == '*' ? REG_ICASE : 0)) == 0;
}

static void read_pattern(Job *job, Route *route) {
    const char *word = conf_word(route->block, 1);
    const size_t length = strspn(word, "=^~*");
    route->pattern =
        bytes_of_text(route->block->count > 2 ? conf_word(route->block, 2) : word + length);
    route->kind = (char)(length == 0 ? '/' : word[length - 1] == '*' ? '*' : word[0]);
    if (route->kind == '~' || route->kind == '*')
        compile(job, route);
}

/* Whether a request might end up in another block than the one that its path leads to. */
static bool may_redirect(const Directive *block) {
    const Directive *files = conf_find(block->children, "try_files");
    return conf_inherited(block, "rewrite") || conf_find(block->children, "if") ||
           conf_find(block->children, "error_page") ||
           (files && conf_word(files, files->count - 1)[0] != '=');
}

/* The routes of the blocks of this name in another, in their order. */
/* NOLINTNEXTLINE(misc-no-recursion): the parser limits how deep blocks nest */
static Route *list_routes(Job *job, const NginxCurrent *nginx, const Directive *around,
                          const char *name) {
    Route *first = NULL, **end = &first;
    double main_valid = NO_TTL;
    nginx_valid(nginx, nginx->places[0], &main_valid);
    for (const Directive *block = conf_find(around->children, name); block;
         block = conf_find(block->next, name)) {
        Route *route = memory_allocate_resource(job, sizeof *route, free_route);
        if (!route)
            break;
        *route = (Route){.block = block,
                         .valid = NO_TTL,
                         .is_cached = nginx_caches(nginx, block),
                         .may_redirect = may_redirect(block),
                         .ignores_headers = conf_has_word(
                             nginx_setting(nginx, block, "ignore_headers"), "cache-control"),
                         .children = list_routes(job, nginx, block, "location")};
        route->has_own_ttl = nginx_valid(nginx, block, &route->valid) && route->valid != main_valid;
        read_pattern(job, route);
        *end = route;
        end = &route->next;
    }
    return first;
}

/* nginx takes an exact match, or else the first regex that matches, or else the longest prefix.
 * Returns false if a regex that could not be compiled leaves the choice open. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool find_location(const Route *routes, const char *path, const Route **found) {
    const Route *longest = NULL;
    for (const Route *route = routes; route; route = route->next) {
        const Bytes pattern = route->pattern;
        if (!strchr("=/^", route->kind) ||
            strncmp(path, (const char *)pattern.data, pattern.size) != 0)
            continue;
        if (route->kind == '=' && !path[pattern.size]) {
            *found = route;
            return true;
        }
        if (route->kind != '=' && (!longest || pattern.size > longest->pattern.size))
            longest = route;
    }
    if (longest) {
        *found = longest;
        if (!find_location(longest->children, path, found))
            return false;
        if (longest->kind == '^' || !strchr("/^", (*found)->kind))
            return true;
    }
    for (const Route *route = routes; route; route = route->next) {
        if (!strchr("~*", route->kind))
            continue;
        if (!route->is_compiled)
            return false;
        if (regexec(&route->regex, path, 0, NULL, 0) == 0) {
            *found = route;
            return find_location(route->children, path, found);
        }
    }
    return true;
}

void nginx_split_key(Bytes key, Bytes *host, Bytes *path) {
    size_t start = 0, end = 0;
    for (; end < key.size && !strchr("/?#", key.data[end]); end++)
        if (key.size - end > 2 && memcmp(key.data + end, "://", 3) == 0)
            start = 1 + (end += 2);
    *host = (Bytes){key.data + start, end - start};
    for (start = end; end < key.size && !strchr("?#", key.data[end]);)
        end++;
    *path = (Bytes){key.data + start, end - start};
}

/* The server that has the host among its names. Any other host, or none, can be placed only if just
 * one server both writes this log and caches. */
static const Route *find_server(const Route *routes, const Route *only, const char *host) {
    for (const Route *route = routes; *host && route; route = route->next)
        for (const Directive *names = conf_find(route->block->children, "server_name");
             route->is_cached && names; names = conf_find(names->next, names->name))
            if (conf_has_word(names, host))
                return route;
    return only;
}

/* Sets `is_cached` of each server that has one of the places. Returns it if there is only one. */
static const Route *mark_servers(const NginxCurrent *nginx, Route *routes) {
    const Route *last = NULL;
    size_t count = 0;
    for (Route *route = routes; route; route = route->next) {
        route->is_cached = false;
        for (size_t i = 0; i < nginx->place_count; i++)
            for (const Directive *block = nginx->places[i]; block; block = block->parent)
                route->is_cached |= block == route->block;
        last = route->is_cached ? route : last;
        count += route->is_cached;
    }
    return count == 1 ? last : NULL;
}

/* Each key's location, by id, or NULL where that is not known. */
static const Route **route_keys(Job *job, const NginxCurrent *nginx, const Dictionary *keys) {
    Route *sites = list_routes(job, nginx, nginx->http, "server");
    const Route *only = mark_servers(nginx, sites);
    const Route **routes = memory_allocate(job, keys->count, sizeof only);
    Buffer text = {.job = job};
    for (KeyId id = 0; routes && id < keys->count && (id % 256 > 0 || job_advance(job, 0)); id++) {
        Bytes host, path;
        nginx_split_key(dictionary_key(keys, id), &host, &path);
        text.size = 0;
        buffer_append(&text, host);
        const Route *site = find_server(sites, only, buffer_text(&text));
        text.size = 0;
        buffer_append(&text, path);
        if (site && !find_location(site->children, buffer_text(&text), &routes[id]))
            routes[id] = NULL;
    }
    return job_ok(job) ? routes : NULL;
}

/* Whether a row's TTL is the location's, and not one that the origin gave. */
static bool takes_valid(const Trace *trace, uint32_t position, const Route *route) {
    const double ttl = trace->ttls ? trace->ttls[position] : 0;
    if (route->valid == NO_TTL)
        return false;
    return ttl == 0 || route->ignores_headers ||
           server_ttl_is_default(trace, position, route->valid);
}

bool nginx_apply_current(Job *job, const Current *current, Trace *trace) {
    const NginxCurrent *nginx = current->details;
    const bool has_statuses = trace->reading.tally.server_lookups > 0;
    const Route **routes = route_keys(job, nginx, &trace->keys);
    for (uint32_t i = 0; routes && i < trace->count && job_ok(job) && job_step(job, i); i++) {
        const Route *route = routes[trace->ids[i]];
        if (!route || trace_op_at(trace, i) != OP_GET)
            continue;
        const bool is_valid = route->is_cached && takes_valid(trace, i, route);
        if (!has_statuses &&
            (route->is_cached ? is_valid && route->valid == 0 : !route->may_redirect)) {
            if (trace->ops || (trace->ops = memory_allocate(job, trace->count, sizeof *trace->ops)))
                trace->ops[i] = OP_PASS;
        } else if (is_valid && (route->has_own_ttl || trace->ttls)) {
            if (trace->ttls ||
                (trace->ttls = memory_allocate(job, trace->count, sizeof *trace->ttls)))
                trace->ttls[i] = route->has_own_ttl ? route->valid : 0;
        }
    }
    memory_free(job, routes);
    if (!has_statuses && nginx_setting(nginx, nginx->places[0], "cache_bypass"))
        server_add_line(job, current->notes,
                        "No request is taken to bypass the cache, since the log does not "
                        "show which do. Log $upstream_cache_status to count them.");
    return job_ok(job);
}
