#include "advice/files.h"

#include "advice/fields.h"
#include "advice/options.h"
#include "source/load.h"

#include <unistd.h>

/* With none but the first of the source options, a single file is read as 'file:path' is. */
enum { NAMED_OPTION_COUNT = 4 };

static bool has_any(const json_t *options, size_t first, size_t end) {
    while (first < end && !member_given(options, option_names[first]))
        first++;
    return first < end;
}

bool options_describe_files(const json_t *options) {
    return has_any(options, 0, SOURCE_OPTION_COUNT);
}

/* A command line has only text, in which digits are a position. */
static bool add_column(Job *job, json_t *members, const char *member, json_t *value) {
    Number position;
    if (!value || json_is_null(value))
        return true;
    bool is_position = number_parse(document_bytes(value), &position) && position.is_whole;
    return field_put(job, members, member,
                     is_position ? json_integer(position.integer) : json_incref(value));
}

static bool add_as_given(Job *job, json_t *members, const json_t *options, const char *name) {
    return !member_given(options, name) ||
           field_put(job, members, name, json_incref(json_object_get(options, name)));
}

/* As text, it is "all" or names with commas between. */
static bool add_drop_query(Job *job, json_t *members, const json_t *options) {
    const char *text = json_string_value(json_object_get(options, "drop_query"));
    if (!text)
        return add_as_given(job, members, options, "drop_query");
    if (strcmp(text, "all") == 0 || strcmp(text, "true") == 0)
        return field_put(job, members, "drop_query", json_true());
    json_t *names = json_array();
    while (*text && job_ok(job)) {
        size_t size = strcspn(text, ", ");
        if (size > 0)
            list_add(job, names, json_stringn(text, size));
        text += size + (text[size] != '\0');
    }
    return field_put(job, members, "drop_query", names);
}

static bool add_described(Job *job, json_t *members, json_t *describe) {
    if (json_is_string(describe))
        describe = document_parse(job, "--describe", document_bytes(describe));
    if (!describe || json_is_null(describe))
        return job_ok(job);
    if (!json_is_object(describe))
        return job_fail(job,
                        "--describe must be a JSON object such as {\"time_unit\": \"ms\"}, "
                        "not %s",
                        document_quote(describe).text);
    if (json_object_get(describe, "file") || json_object_get(describe, "from"))
        return job_fail(job, "--describe cannot name the source; give the files as arguments");
    return json_object_update(members, describe) == 0 || job_out_of_memory(job);
}

/* The members of a source description that the options stand for. */
static json_t *members_of(Job *job, const json_t *options) {
    json_t *members = document_keep(job, json_object());
    bool ok = members && add_column(job, members, "key", json_object_get(options, "key")) &&
              add_column(job, members, "size", json_object_get(options, "size")) &&
              add_column(job, members, "time", json_object_get(options, "time")) &&
              add_column(job, members, "op", json_object_get(options, "op")) &&
              add_column(job, members, "ttl", json_object_get(options, "ttl_column")) &&
              add_as_given(job, members, options, "format") &&
              add_as_given(job, members, options, "log_format") &&
              add_drop_query(job, members, options) &&
              add_described(job, members, json_object_get(options, "describe"));
    return ok ? members : NULL;
}

static const char *name_source(Job *job, const Description *description, json_t *members) {
    Buffer text = {.job = job};
    if (description->style == STYLE_NAMED) {
        buffer_printf(&text, "file:%s", description->files[0]);
        return buffer_text(&text);
    }
    json_t *files = json_array();
    for (size_t i = 0; i < description->file_count; i++)
        list_add(job, files, text_value(job, description->files[i]));
    if (field_put(job, members, "file", files))
        document_write(&text, members, JSON_REAL_PRECISION(15));
    return buffer_text(&text);
}

static bool is_glob(const char *path) {
    return strpbrk(path, "*?[") && access(path, F_OK) != 0;
}

bool advice_load_files(Job *job, const char *const *paths, size_t count, const json_t *options,
                       Sampling sampling, Evidence *evidence) {
    bool is_described = count > 1 || is_glob(paths[0]) || sampling_is_fixed(&sampling) ||
                        has_any(options, NAMED_OPTION_COUNT, SOURCE_OPTION_COUNT);
    Description description = {.style = is_described ? STYLE_DESCRIBED : STYLE_NAMED,
                               .is_from_flags = true,
                               .files = paths,
                               .file_count = count,
                               .sample = sampling};
    json_t *members = members_of(job, options);
    if (!members ||
        (sampling_is_fixed(&sampling) &&
         !field_put(job, members, "sample", json_real(sampling.rate))) ||
        !description_apply(job, members, &description) || !description_check(job, &description))
        return false;
    evidence->source = name_source(job, &description, members);
    evidence->samples_to_fit = description.sample.is_auto;
    return job_ok(job) && trace_load_files(job, &description, ADVICE_NEEDS, evidence->trace);
}
