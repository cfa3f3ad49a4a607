#include "source/query_filter.h"

#include "base/memory.h"
#include "source/missing.h"
#include "trace/builder.h"

/* On a mismatch, the latest * takes one more byte. Earlier ones need never be revisited. */
static bool matches(const char *pattern, Bytes name) {
    const char *after_star = NULL;
    size_t star_end = 0;
    for (size_t at = 0; at < name.size;) {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = at;
        } else if (*pattern && (uint8_t)*pattern == name.data[at]) {
            pattern++;
            at++;
        } else if (after_star) {
            pattern = after_star;
            at = ++star_end;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

/* Takes all before the first `stop` off the front. */
static Bytes take_until(Bytes *rest, uint8_t stop) {
    const uint8_t *found = rest->size > 0 ? memchr(rest->data, stop, rest->size) : NULL;
    Bytes front = {rest->data, found ? (size_t)(found - rest->data) : rest->size};
    *rest = bytes_after(*rest, front.size);
    return front;
}

static bool is_dropped(const QueryFilter *filter, Bytes parameter) {
    Bytes name = take_until(&parameter, '=');
    for (size_t i = 0; i < filter->count; i++)
        if (matches(filter->names[i], name))
            return true;
    return false;
}

/* `query` begins with its question mark. */
static void append_kept(const QueryFilter *filter, Bytes query, Buffer *url) {
    size_t start = url->size;
    size_t kept_bytes = 0;
    while (query.size > 0) {
        query = bytes_after(query, 1);
        Bytes parameter = take_until(&query, '&');
        if (!is_dropped(filter, parameter)) {
            buffer_append_byte(url, url->size == start ? '?' : '&');
            buffer_append(url, parameter);
            kept_bytes += parameter.size;
        }
    }
    if (kept_bytes == 0)
        url->size = start;
}

/* A query ends at a tab, since the key may have been joined from several columns. */
bool query_filter_apply(const QueryFilter *filter, Bytes *url, Buffer *scratch) {
    if (!query_filter_is_set(filter) || url->size == 0 || !memchr(url->data, '?', url->size))
        return true;
    scratch->size = 0;
    if (!buffer_extend(scratch, url->size))
        return false;
    scratch->size = 0;
    for (Bytes rest = *url; rest.size > 0;) {
        buffer_append(scratch, take_until(&rest, '?'));
        Bytes query = take_until(&rest, '\t');
        if (!filter->drops_all)
            append_kept(filter, query, scratch);
    }
    *url = buffer_bytes(scratch);
    return true;
}

/* A trace of each of the keys once, filtered. Its ids thus map the old ids to the new. */
static bool filter_keys(Job *job, const Dictionary *keys, const QueryFilter *filter, Trace *map) {
    Buffer scratch = {.job = job};
    TraceBuilder *builder = trace_builder_start(job, (Needs){0});
    Access access = access_blank();
    for (KeyId id = 0; builder && id < keys->count; id++) {
        access.key = dictionary_key(keys, id);
        access.is_blob = dictionary_is_blob(keys, id);
        if (!query_filter_apply(filter, &access.key, &scratch) ||
            !trace_builder_add(builder, &access))
            return false;
    }
    memory_free(job, scratch.data);
    return builder && trace_builder_finish(builder, map);
}

bool trace_drop_query(Job *job, Trace *trace, const QueryFilter *filter) {
    Trace map;
    memory_free(job, trace->next);
    trace->next = NULL;
    if (!filter_keys(job, &trace->keys, filter, &map))
        return false;
    for (uint32_t i = 0; i < trace->count; i++) {
        trace->ids[i] = map.ids[trace->ids[i]];
        if (!job_step(job, i))
            return false;
    }
    memory_free(job, map.ids);
    trace->keys = map.keys;
    return missing_sizes_refill(job, trace);
}
