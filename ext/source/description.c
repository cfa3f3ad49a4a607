#include "source/description.h"

#include "base/memory.h"
#include "text/document.h"

const char *role_name(Role role) {
    static const char *const names[ROLE_COUNT] = {"key", "size", "time",  "op",
                                                  "ttl", "cost", "count", "client"};
    return names[role];
}

bool description_chooses_columns(const Description *description) {
    for (Role role = 0; role < ROLE_COUNT; role++)
        if (description->choices[role].count > 0)
            return true;
    return false;
}

/* A member that may be one value or an array of them. */
static size_t list_size(const json_t *member) {
    return json_is_array(member) ? json_array_size(member) : 1;
}

static const json_t *list_item(const json_t *member, size_t index) {
    return json_is_array(member) ? json_array_get(member, index) : member;
}

static bool refuse_item(Job *job, const char *name, const char *expectation, const json_t *item) {
    return job_fail(job, "%s must be %s, not %s", name, expectation, document_quote(item).text);
}

static const char **read_texts(Job *job, const json_t *member, const char *name,
                               const char *expectation) {
    const char **texts = memory_allocate(job, list_size(member), sizeof *texts);
    for (size_t i = 0; texts && i < list_size(member); i++) {
        texts[i] = json_string_value(list_item(member, i));
        if (!texts[i] || !texts[i][0]) {
            refuse_item(job, name, expectation, list_item(member, i));
            return NULL;
        }
    }
    return texts;
}

static bool read_files(Job *job, const json_t *object, Description *description) {
    const json_t *member = member_given(object, "file");
    if (!member)
        return true;
    description->file_count = list_size(member);
    if (description->file_count == 0)
        return job_fail(job, "file is an empty array; give a path or a glob");
    description->files = read_texts(job, member, "file", "a path, a glob or an array of them");
    return description->files != NULL;
}

static bool read_separator(Job *job, const json_t *object, Description *description) {
    const json_t *member = member_given(object, "separator");
    if (!member)
        return true;
    Bytes text = document_bytes(member);
    if (text.size != 1 || strchr("\"\r\n", text.data[0]))
        return refuse_item(job, "separator", "one ASCII character other than a quote or a line end",
                           member);
    description->separator = text.data[0];
    return true;
}

static bool read_column(const json_t *item, Column *column) {
    if (json_is_string(item)) {
        *column = (Column){.name = json_string_value(item)};
        return bytes_trim(document_bytes(item)).size > 0;
    }
    Number number = number_of_real(json_number_value(item));
    *column = (Column){.position = (uint64_t)number.integer};
    return number.integer > 0;
}

static bool read_choice(Job *job, const json_t *object, Role role, Choice *choice) {
    const char *name = role_name(role);
    const json_t *member = json_object_get(object, name);
    if (!member)
        return true;
    *choice = (Choice){.is_left_out = json_is_null(member)};
    if (choice->is_left_out)
        return role != ROLE_KEY || job_fail(job, "key cannot be null; name the column of keys");
    size_t count = list_size(member);
    if (role > ROLE_SIZE && count != 1)
        return job_fail(job, "%s must be one column; only key and size take several", name);
    if (count == 0 || count > CHOICE_COLUMNS_MAX)
        return job_fail(job, "%s must have from 1 to %d columns, not %zu", name, CHOICE_COLUMNS_MAX,
                        count);
    for (; choice->count < count; choice->count++)
        if (!read_column(list_item(member, choice->count), &choice->columns[choice->count]))
            return refuse_item(job, name, "a column's name or its position from 1",
                               list_item(member, choice->count));
    return true;
}

static bool read_ops(Job *job, const json_t *object, Description *description) {
    json_t *member = json_object_get(object, "ops");
    if (!member_given(object, "ops"))
        return true;
    if (!json_is_object(member))
        return refuse_item(job, "ops", "an object such as {\"0\": \"get\", \"1\": \"set\"}",
                           member);
    if (json_object_size(member) > OP_WORDS_MAX)
        return job_fail(job, "ops has more than the limit of %d words", OP_WORDS_MAX);
    OpWord *ops = memory_allocate(job, json_object_size(member), sizeof *ops);
    if (!ops)
        return false;
    description->ops = ops;
    description->op_count = json_object_size(member);
    for (void *at = json_object_iter(member); at; at = json_object_iter_next(member, at), ops++) {
        const json_t *meaning = json_object_iter_value(at);
        ops->word = json_object_iter_key(at);
        if (!op_of_word(document_bytes(meaning), &ops->op))
            return refuse_item(job, "each value of ops", "get, pass, set, delete or fill", meaning);
    }
    return true;
}

static bool read_drop_query(Job *job, const json_t *object, QueryFilter *filter) {
    const json_t *member = member_given(object, "drop_query");
    if (!member)
        return true;
    *filter = (QueryFilter){.drops_all = json_is_true(member)};
    if (json_is_boolean(member))
        return true;
    filter->count = list_size(member);
    if (filter->count > QUERY_NAMES_MAX)
        return job_fail(job, "drop_query has more than the limit of %d names; use * in them",
                        QUERY_NAMES_MAX);
    filter->names =
        read_texts(job, member, "drop_query", "true, or names such as [\"utm_*\", \"gclid\"]");
    return filter->names != NULL;
}

/* In both enums the names follow a default, which has none. */
static bool read_time_unit_and_order(Job *job, const json_t *object, Description *description) {
    static const char *const units[] = {"s", "ms", "us", "ns", "filetime"};
    static const char *const orders[] = {"time", "read"};
    int unit = (int)description->time_unit - 1;
    int order = (int)description->order - 1;
    if (!member_choice(job, object, "time_unit", units, COUNT_OF(units), &unit) ||
        !member_choice(job, object, "order", orders, COUNT_OF(orders), &order))
        return false;
    description->time_unit = (TimeUnit)(unit + 1);
    description->order = (Order)(order + 1);
    return true;
}

static bool read_sample(Job *job, const json_t *object, Sampling *sampling) {
    const json_t *member = member_given(object, "sample");
    int64_t seed = (int64_t)sampling->seed;
    if (!member_integer(job, object, "seed", 0, INT64_MAX, &seed))
        return false;
    sampling->seed = (uint64_t)seed;
    if (!member)
        return true;
    sampling->is_auto = bytes_match(document_bytes(member), "auto");
    sampling->rate = json_number_value(member);
    return sampling->is_auto || (sampling->rate >= SAMPLE_RATE_MIN && sampling->rate <= 1) ||
           refuse_item(job, "sample",
                       "\"auto\", or a share of the keys from 1e-9 to 1 such as 0.01", member);
}

static bool read_rules(Job *job, const json_t *object, Description *description) {
    const json_t *member = member_given(object, "rules");
    if (member)
        description->ignores_rules = json_is_false(member);
    return !member || json_is_boolean(member) || refuse_item(job, "rules", "true or false", member);
}

bool description_apply(Job *job, json_t *object, Description *description) {
    static const char *const known[] = {
        "file", "from",       "format", "log_format", "separator", "key",       "size",
        "time", "op",         "ttl",    "cost",       "count",     "time_unit", "size_unit",
        "ops",  "drop_query", "order",  "sample",     "seed",      "rules",
    };
    if (!members_check(job, "the source", object, known, COUNT_OF(known)))
        return false;
    for (Role role = 0; role < ROLE_COUNT; role++)
        if (!read_choice(job, object, role, &description->choices[role]))
            return false;
    return read_files(job, object, description) &&
           member_text(job, object, "from", &description->from) &&
           member_text(job, object, "format", &description->format) &&
           member_text(job, object, "log_format", &description->log_format) &&
           read_separator(job, object, description) &&
           member_integer(job, object, "size_unit", 1, INT64_MAX, &description->size_unit) &&
           read_ops(job, object, description) &&
           read_drop_query(job, object, &description->drop_query) &&
           read_time_unit_and_order(job, object, description) &&
           read_rules(job, object, description) && read_sample(job, object, &description->sample);
}

bool description_check(Job *job, const Description *description) {
    if (!description->from)
        return description->file_count > 0 ||
               job_fail(job, "the source needs the member file or from, as in {\"file\": "
                             "\"access.log\"} or {\"from\": \"requests\"}");
    const char *misfit = description->file_count > 0 ? "file"
                         : description->format       ? "format"
                         : description->separator    ? "separator"
                                                     : NULL;
    return !misfit || job_fail(job,
                               "the source has both from, which is for tables, and %s, which "
                               "is for files; leave one out",
                               misfit);
}
