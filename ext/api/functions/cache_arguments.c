#include "api/functions/cache_arguments.h"

#include "api/glue/arguments.h"
#include "api/glue/query.h"
#include "base/buffer.h"
#include "base/memory.h"
#include "cache/sweep.h"
#include "servers/server.h"
#include "text/units.h"

static void close_list(void *resource) {
    ValueList *list = resource;
    for (size_t i = 0; i < list->count; i++)
        sqlite3_value_free(list->values[i]);
}

static bool append_copy(Job *job, ValueList *list, sqlite3_value *value) {
    sqlite3_value **values =
        memory_reserve(job, list->values, &list->capacity, list->count + 1, sizeof(void *));
    if (!values)
        return false;
    list->values = values;
    values[list->count] = sqlite3_value_dup(value);
    return values[list->count++] || job_out_of_memory(job);
}

static bool append_elements(Call *call, const char *name, const char *json, ValueList *list) {
    Buffer subject = {.job = &call->job};
    buffer_printf(&subject, "%s %s as a JSON array, with any text in double quotes", name,
                  bytes_quote(bytes_of_text(json)).text);
    /* json_each() would give true and false as 1 and 0. */
    Query *query = query_prepare(call, buffer_text(&subject),
                                 "SELECT iif(type IN ('true', 'false'), type, value) "
                                 "FROM json_each(%Q)",
                                 json);
    bool has_row = query;
    while (has_row && query_step(query, &has_row) && has_row) {
        if (list->count == SWEEP_RUNS_MAX)
            return job_fail(&call->job, "%s has more than the limit of %d values; split the list",
                            name, SWEEP_RUNS_MAX);
        has_row = append_copy(&call->job, list, sqlite3_column_value(query->statement, 0));
    }
    if (query)
        query_finish(query);
    return job_ok(&call->job);
}

ValueList *argument_list(Call *call, int index) {
    Job *job = &call->job;
    ValueList *list = memory_allocate_resource(job, sizeof *list, close_list);
    const char *text = "";
    bool is_text = sqlite3_value_type(call->argv[index]) == SQLITE_TEXT;
    if (!list || !argument_check_not_jsonb(call, index) ||
        (is_text && !argument_text(call, index, &text)))
        return NULL;
    if (text[strspn(text, " \t\r\n")] != '[')
        append_copy(job, list, call->argv[index]);
    else
        append_elements(call, call->signature->arguments[index], text, list);
    return job_ok(job) ? list : NULL;
}

bool value_capacity(Job *job, sqlite3_value *value, Capacity *capacity) {
    Key text;
    if (!value_key(job, value, &text))
        return false;
    return (!text.is_blob && capacity_parse(text.bytes, capacity)) ||
           job_fail(job,
                    "bad capacity %s; give a whole number of entries from 0 up, a share of the "
                    "keys such as '10%%', or bytes such as '64MiB'",
                    value_quote(value).text);
}

bool value_cache(Job *job, sqlite3_value *value, CacheDescription *cache) {
    if (sqlite3_value_type(value) != SQLITE_TEXT)
        return job_fail(job,
                        "unknown policy %s; give a name such as 'lru', or a JSON object as text",
                        value_quote(value).text);
    Bytes text = value_bytes(value);
    if (!text.data)
        return job_out_of_memory(job);
    if (!document_is_object(text))
        return cache_description_named(job, text, cache);
    const json_t *object = document_parse(job, "the cache", text);
    return object && cache_description_read(job, object, cache);
}

bool argument_ttl(Call *call, int index, CacheDescription *cache) {
    if (!argument_given(call, index))
        return true;
    Key text;
    return value_key(&call->job, call->argv[index], &text) &&
           ((!text.is_blob && duration_parse(text.bytes, &cache->lazy_ttl)) ||
            argument_refuse(call, index, DURATION_EXPECTED));
}

bool argument_setup(Call *call, int capacity_index, Setup *setup) {
    Job *job = &call->job;
    int policy_index = capacity_index + 1;
    *setup = setup_of(cache_description_of(policies[0]), (Capacity){0});
    return value_capacity(job, call->argv[capacity_index], &setup->capacity) &&
           (!argument_given(call, policy_index) ||
            (argument_check_not_jsonb(call, policy_index) &&
             value_cache(job, call->argv[policy_index], &setup->cache))) &&
           setup_check(job, setup) && run_check(job, setup);
}
