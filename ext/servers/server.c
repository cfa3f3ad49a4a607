#include "servers/server.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

extern const Server redis_server, valkey_server, memcached_server, nginx_server, varnish_server;

const Server *const servers[] = {&redis_server, &valkey_server, &memcached_server, &nginx_server,
                                 &varnish_server};
const size_t server_count = COUNT_OF(servers);

const Server *server_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(servers); i++)
        if (strcmp(name, servers[i]->policy.name) == 0)
            return servers[i];
    return NULL;
}

bool member_server(Job *job, const json_t *object, const Server **server) {
    const char *names[COUNT_OF(servers)];
    for (size_t i = 0; i < COUNT_OF(servers); i++)
        names[i] = servers[i]->policy.name;
    int choice = -1;
    if (member_choice(job, object, "server", names, COUNT_OF(names), &choice) && choice >= 0)
        *server = servers[choice];
    return job_ok(job);
}

const Server *server_of_format(const char *format) {
    if (!format) /* a table of web requests */
        return &nginx_server;
    if (strcmp(format, "twitter") == 0 || strcmp(format, "cachelib") == 0 ||
        strcmp(format, "watch") == 0)
        return &memcached_server;
    return strcmp(format, "monitor") == 0 || strcmp(format, "capture") == 0 ? &redis_server
                                                                            : &nginx_server;
}

bool server_check(const ServerQuestion *question) {
    const Server *server = question->server;
    if (question->version && server && !server->default_version)
        return job_fail(question->job,
                        "--server-version is for redis, valkey or memcached; leave it out");
    if (question->cache_path && !(server && server->has_cache_path))
        return job_fail(question->job, "--cache-path is for --server nginx; leave it out");
    return !server || !server->check || server->check(question);
}

/* A server with a limit on an object's size needs room for two such objects. */
uint64_t server_least_size(const Server *server, const CacheDescription *cache) {
    return max_u64(server->least_size, cache->max_object == UINT64_MAX ? 0 : 2 * cache->max_object);
}

bool server_add_choice(Job *job, ServerChoices *choices, const char *label, json_t *members) {
    choices->labels[choices->count] = label;
    choices->members[choices->count] = document_keep(job, members);
    choices->count += job_ok(job);
    return job_ok(job);
}

bool server_add_line(Job *job, json_t *lines, const char *format, ...) {
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    char *text = memory_allocate(job, size, 1);
    if (text)
        vsnprintf(text, size, format, again);
    va_end(again);
    va_end(arguments);
    return text &&
           (json_array_append_new(lines, document_string(job, bytes_of_text(text))) == 0 ||
            job_out_of_memory(job)) &&
           job_ok(job);
}

bool member_version(Job *job, const json_t *object, Version *version) {
    const json_t *given = member_given(object, "version");
    Buffer text = {.job = job};
    if (!given)
        return true;
    if (json_is_string(given))
        buffer_append(&text, document_bytes(given));
    else
        document_write(&text, given, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    const char *start = buffer_text(&text), *at = start;
    *version = (Version){0};
    for (uint32_t unit = VERSION(1, 0, 0); unit > 0; unit /= 1000) {
        const size_t digits = strspn(at, "0123456789");
        if (digits == 0 || digits > 3)
            break;
        version->first += unit * (uint32_t)strtoul(at, NULL, 10);
        version->last = version->first + unit - 1;
        at += digits;
        snprintf(version->text, sizeof version->text, "%.*s", (int)(at - start), start);
        if (*at++ != '.')
            break;
    }
    return job_ok(job) && (version->first > 0 ||
                           member_refuse(job, object, "version", "one such as 7.2 or \"7.0.15\""));
}

json_t *server_version_value(Job *job, const char *version) {
    Number number;
    if (!number_parse(bytes_of_text(version), &number) || strlen(version) > strlen("10.1"))
        return document_keep(job, document_string(job, bytes_of_text(version)));
    return document_keep(job, strchr(version, '.') ? json_real(number.real)
                                                   : json_integer(number.integer));
}

json_t *server_ttl_value(Job *job, double seconds) {
    if (seconds == NO_TTL)
        return NULL;
    const bool is_whole = seconds == floor(seconds) && seconds < 0x1p53;
    return document_keep(job, is_whole ? json_integer((json_int_t)seconds) : json_real(seconds));
}

/* A log with headers shows that the family's answers have none, and how long they last. */
static bool has_default_ttl(const Rules *rules, const Family *family) {
    return rules->level == EVIDENCE_HEADERS && family->ttl_basis == TTL_LEARNED &&
           family->http_status == 0;
}

double server_default_ttl(const Trace *trace) {
    const Rules *rules = trace->rules;
    for (size_t i = 0; rules && i < rules->family_count; i++)
        if (has_default_ttl(rules, &rules->families[i]))
            return fmax(round(rules->families[i].ttl), 1);
    return NO_TTL;
}

bool server_ttl_is_default(const Trace *trace, uint32_t position, double seconds) {
    const Rules *rules = trace->rules;
    return rules && trace->ttls &&
           has_default_ttl(rules, &rules->families[rules->family_of[trace->ids[position]]]) &&
           fabs(trace->ttls[position] - seconds) <= seconds / 4;
}

/* A name with & or = matches no parameter. */
void server_append_parameters(Buffer *pattern, const json_t *names) {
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

SizeSetting size_setting(uint64_t bytes, const char *letters, const char *suffix) {
    char letter[2] = "";
    for (; bytes > 0 && bytes % 1024 == 0 && *letters; bytes /= 1024)
        letter[0] = *letters++;
    SizeSetting setting;
    snprintf(setting.text, sizeof setting.text, "%" PRIu64 "%s%s", bytes, letter,
             *letter ? suffix : "");
    return setting;
}
