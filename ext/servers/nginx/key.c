/* The proxy_cache_key that makes nginx tell requests apart as the model does: by host and URL, less
 * any query parameters that are dropped. */
#include "servers/nginx/nginx.h"

/* nginx's default key has only the upstream's name, which several sites may share. It stays in this
 * one so that nothing which the default keeps apart is merged. */
#define SITE "$proxy_host $scheme://$host:$server_port"
#define FILTERED_URI "$lrubloom_uri"

/* nginx reads a word of its configuration into a buffer of 4,096 bytes. */
enum { PATTERN_MAX = 3500 };

/* The names as alternatives of a regular expression. One with & or = matches no parameter. */
static void append_names(Buffer *pattern, const json_t *names) {
    const size_t start = pattern->size, count = json_is_array(names) ? json_array_size(names) : 1;
    for (size_t i = 0; i < count; i++) {
        const char *name =
            json_string_value(json_is_array(names) ? json_array_get(names, i) : names);
        if (!name || strpbrk(name, "&="))
            continue;
        for (; *name; name++) {
            if (*name == '*')
                buffer_append_text(pattern, "[^=&]*");
            else
                buffer_printf(pattern, strchr(NAME_CHARACTERS, *name) ? "%c" : "\\x%02x",
                              (uint8_t)*name);
        }
        buffer_append_byte(pattern, '|');
    }
    if (pattern->size == start)
        buffer_append_text(pattern, "(?!)");
    else
        pattern->size--;
}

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
    append_names(&pattern, question->drop_query);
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

static bool drops_query(const json_t *member) {
    return json_is_true(member) || json_is_string(member) || json_array_size(member) > 0;
}

bool nginx_write_key(const ServerQuestion *question, json_t *settings, json_t *notes) {
    Job *job = question->job;
    const bool drops = drops_query(question->drop_query);
    if (drops && !write_map(question, settings))
        return false;
    server_add_line(job, settings, "proxy_cache_key \"" SITE "%s\";",
                    drops ? FILTERED_URI : "$request_uri");
    return server_add_line(job, notes, "A new key empties a running cache. %s.",
                           drops ? "Add to it any cookie or header that yours has"
                                 : "If yours has $host, keep it");
}
