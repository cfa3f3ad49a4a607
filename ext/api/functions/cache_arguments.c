#include "api/functions/cache_arguments.h"

#include "api/glue/arguments.h"
#include "api/glue/query.h"
#include "base/buffer.h"
#include "base/memory.h"
#include "cache/sweep.h"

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
    if (!list || (is_text && !argument_text(call, index, &text)))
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

bool value_policy(Job *job, sqlite3_value *value, bool allows_all, const Policy **policy) {
    const char *names[POLICY_COUNT + 1] = {[POLICY_COUNT] = "all"};
    for (size_t i = 0; i < POLICY_COUNT; i++)
        names[i] = policies[i]->name;
    int choice;
    if (!value_choice(job, value, "policy", names, (size_t)POLICY_COUNT + allows_all, &choice))
        return false;
    *policy = choice < POLICY_COUNT ? policies[choice] : NULL;
    return true;
}

bool check_unit(Job *job, const Policy *policy, Capacity capacity) {
    if (!capacity.in_bytes || policy->takes_bytes)
        return true;
    Buffer able = {.job = job};
    for (size_t i = 0; i < POLICY_COUNT; i++)
        if (policies[i]->takes_bytes)
            buffer_printf(&able, "%s%s", able.size > 0 ? ", " : "", policies[i]->name);
    return job_fail(job,
                    "policy '%s' cannot take a capacity in bytes; give it entries, or choose "
                    "from %s",
                    policy->name, buffer_text(&able));
}

bool argument_ttl(Call *call, int index, double *ttl) {
    *ttl = NO_TTL;
    if (!argument_given(call, index))
        return true;
    return argument_real(call, index, ttl) &&
           (*ttl >= 0 || argument_refuse(call, index, "a number of seconds from 0 up"));
}

bool argument_setup(Call *call, int capacity_index, Setup *setup) {
    Job *job = &call->job;
    int policy_index = capacity_index + 1;
    *setup = (Setup){.policy = policies[0], .ttl = NO_TTL};
    return value_capacity(job, call->argv[capacity_index], &setup->capacity) &&
           (!argument_given(call, policy_index) ||
            value_policy(job, call->argv[policy_index], false, &setup->policy)) &&
           check_unit(job, setup->policy, setup->capacity);
}
