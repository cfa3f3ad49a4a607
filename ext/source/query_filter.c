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

/* The rules mark a key's slice, edge and variant after a #, and the variant comes last. */
static Bytes merged_key(const Trace *trace, KeyId id, KeyMerge merge, Buffer scratch[2]) {
    Bytes marks = dictionary_key(&trace->keys, id);
    Bytes url = trace->rules ? take_until(&marks, '#') : marks;
    if (!query_filter_apply(&merge.filter, &url, &scratch[0]) || !trace->rules || marks.size == 0)
        return url;
    scratch[1].size = 0;
    buffer_append(&scratch[1], url);
    buffer_append(&scratch[1], merge.of_variants ? take_until(&marks, 'v') : marks);
    scratch[1].size -= job_ok(scratch->job) && scratch[1].data[scratch[1].size - 1] == '#';
    return buffer_bytes(&scratch[1]);
}

bool trace_merge_keys(Job *job, const Trace *trace, KeyMerge merge, Trace *merged) {
    /* A trace of each key once, as it becomes, has ids that map the old ids to the new. */
    Buffer scratch[2] = {{.job = job}, {.job = job}};
    TraceBuilder *builder = trace_builder_start(job, (Needs){0});
    Access access = access_blank();
    for (KeyId id = 0; job_ok(job) && id < trace->keys.count; id++) {
        access.key = merged_key(trace, id, merge, scratch);
        access.is_blob = dictionary_is_blob(&trace->keys, id);
        if (job_ok(job))
            trace_builder_add(builder, &access);
    }
    Trace map;
    if (!job_ok(job) || !trace_builder_finish(builder, &map))
        return false;
    *merged = *trace;
    merged->keys = map.keys;
    merged->next = NULL;
    merged->ids = memory_resize(job, NULL, trace->count, sizeof *merged->ids);
    for (uint32_t i = 0; merged->ids && i < trace->count && job_step(job, i); i++)
        merged->ids[i] = map.ids[trace->ids[i]];
    return job_ok(job) && (trace->rules || missing_sizes_refill(job, merged));
}
