#include "command/capture/address.h"

#include "base/memory.h"
#include "source/formats/memcached/watch.h"
#include "source/input/scan.h"
#include "text/show.h"

#include <stdlib.h>

bool address_is_url(const char *text) {
    const size_t scheme = strspn(text, "abcdefghijklmnopqrstuvwxyz+");
    return scheme > 0 && strncmp(text + scheme, "://", 3) == 0;
}

/* NULL for empty text. */
static const char *decode(Job *job, Bytes text) {
    uint8_t *copy = text.size > 0 ? memory_allocate(job, text.size + 1, 1) : NULL;
    if (copy)
        memcached_decode_key(text, copy, text.size); /* which is percent-decoding */
    return (const char *)copy;
}

static bool read_scheme(Bytes scheme, Address *address, bool *is_unix) {
    address->is_memcached = scan_take(&scheme, "memcached");
    const bool is_known =
        address->is_memcached || scan_take(&scheme, "redis") || scan_take(&scheme, "valkey");
    address->has_tls = scan_take(&scheme, "s");
    *is_unix = !address->has_tls && scan_take(&scheme, "+unix");
    return is_known && scheme.size == 0;
}

static bool read_host(Job *job, Bytes rest, Address *address) {
    rest = scan_first(rest, scan_find_either(rest, '/', '?'));
    const bool is_bracketed = scan_take(&rest, "[");
    address->host = decode(job, scan_take_cell(&rest, is_bracketed ? ']' : ':'));
    if (is_bracketed)
        scan_take(&rest, ":");
    int64_t port;
    if (!address->host || (rest.size > 0 && (!scan_integer(rest, &port) || port > UINT16_MAX)))
        return job_fail(job, "the URL lacks a host, or its port is no number; give one such as "
                             "redis://localhost:6379");
    address->certified_host = address->host;
    address->port = rest.size > 0 ? decode(job, rest) : address->is_memcached ? "11211" : "6379";
    return job_ok(job);
}

bool address_parse(Job *job, const char *url, Address *address) {
    Bytes rest = bytes_of_text(url);
    bool is_unix;
    *address = (Address){0};
    if (!read_scheme(scan_take_cell(&rest, ':'), address, &is_unix) || !scan_take(&rest, "//"))
        return job_fail(job, "a URL must begin with redis://, rediss://, valkey://, memcached://, "
                             "redis+unix:// or memcached+unix://");
    /* A password may hold an @ or a / that nobody thought to escape. */
    const uint8_t *at = scan_begins(rest, "/") ? NULL : memrchr(rest.data, '@', rest.size);
    if (at) {
        Bytes credentials = scan_first(rest, (size_t)(at - rest.data));
        rest = bytes_after(rest, credentials.size + 1);
        if (scan_find(credentials, ':') < credentials.size)
            address->user = decode(job, scan_take_cell(&credentials, ':'));
        address->password = decode(job, credentials);
        /* As redis-cli has it, one word is the password, unless the environment gives that. */
        if (!address->user && getenv("REDISCLI_AUTH") && credentials.data[-1] == '/') {
            address->user = address->password;
            address->password = NULL;
        }
    }
    if (!address->password && !address->is_memcached)
        address->password = getenv("REDISCLI_AUTH");
    if (!is_unix)
        return read_host(job, rest, address);
    address->path = decode(job, scan_first(rest, scan_find(rest, '?')));
    return job_ok(job) && (address->path || job_fail(job, "the URL lacks a path; give one such as "
                                                          "redis+unix:///run/redis/redis.sock"));
}

Quoted address_name(const Address *address) {
    return bytes_quote(bytes_of_text(
        address->path ? address->path : shown_of("%s:%s", address->host, address->port).text));
}
