#include "text/document.h"

#include "base/memory.h"
#include "text/choice.h"
#include "text/units.h"

#include <stdio.h>

bool document_is_object(Bytes text) {
    text = bytes_trim(text);
    return text.size > 0 && text.data[0] == '{';
}

static void release(void *reference) {
    json_decref(*(json_t **)reference);
}

json_t *document_keep(Job *job, json_t *value) {
    json_t **reference = value ? memory_allocate_resource(job, sizeof(void *), release) : NULL;
    if (reference)
        return *reference = value;
    json_decref(value);
    job_out_of_memory(job);
    return NULL;
}

/* The most memory that Jansson can use for a text's tree. Each value follows one of these marks,
 * and the amounts are the sizes of Jansson's structures, with malloc's overhead. */
static uint64_t tree_size_bound(Bytes text) {
    enum { PER_BYTE = 5, PER_VALUE = 112, PER_CONTAINER = 224, PER_MEMBER = 160 };
    uint64_t size = PER_VALUE + PER_BYTE * (uint64_t)text.size;
    bool is_in_string = false;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        is_in_string ^= byte == '"';
        if (is_in_string)
            i += byte == '\\';
        else if (byte == '{' || byte == '[')
            size += PER_CONTAINER + PER_VALUE;
        else
            size += byte == ',' ? PER_VALUE : byte == ':' ? PER_MEMBER : 0;
    }
    return size;
}

json_t *document_parse(Job *job, const char *subject, Bytes text) {
    if (text.size > DOCUMENT_SIZE_MAX) {
        job_record_error(job, "%s is over the limit of %d MiB of JSON", subject,
                         DOCUMENT_SIZE_MAX >> 20);
        return NULL;
    }
    /* Jansson's allocator is global, so the budget is charged for a block that is never touched. */
    if (!memory_resize(job, NULL, tree_size_bound(text), 1))
        return NULL;
    json_error_t error;
    json_t *value = json_loadb(text.size > 0 ? (const char *)text.data : "", text.size,
                               JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &error);
    /* Some of Jansson's failed allocations leave no message. */
    if (value || !error.text[0] || json_error_code(&error) == json_error_out_of_memory)
        return document_keep(job, value);
    Buffer reason = {.job = job};
    buffer_append_printable(&reason, bytes_of_text(error.text));
    job_record_error(job, "%s is not valid JSON: %s, at byte %d", subject, buffer_text(&reason),
                     error.position);
    return NULL;
}

static int append_piece(const char *piece, size_t size, void *text) {
    buffer_append(text, (Bytes){(const uint8_t *)piece, size});
    return job_ok(((Buffer *)text)->job) ? 0 : -1;
}

bool document_write(Buffer *text, const json_t *value, size_t flags) {
    bool is_written = json_dump_callback(value, append_piece, text, flags | JSON_ENCODE_ANY) == 0;
    return is_written ? job_ok(text->job) : job_out_of_memory(text->job);
}

json_t *document_string(Job *job, Bytes bytes) {
    Buffer text = {.job = job};
    buffer_append_printable(&text, bytes);
    const char *printable = buffer_text(&text);
    json_t *string = job_ok(job) ? json_string(printable) : NULL;
    memory_free(job, text.data);
    if (!string)
        job_out_of_memory(job);
    return string;
}

Quoted document_quote(const json_t *value) {
    Quoted quoted = {"null"};
    switch (value ? json_typeof(value) : JSON_NULL) {
    case JSON_OBJECT: return (Quoted){"an object"};
    case JSON_ARRAY: return (Quoted){"an array"};
    case JSON_TRUE: return (Quoted){"true"};
    case JSON_FALSE: return (Quoted){"false"};
    case JSON_STRING: return bytes_quote(document_bytes(value));
    case JSON_INTEGER:
        snprintf(quoted.text, sizeof quoted, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
        break;
    case JSON_REAL:
        snprintf(quoted.text, sizeof quoted, "%s", number_format(json_real_value(value)).text);
        break;
    case JSON_NULL: break;
    }
    return quoted;
}

bool members_check(Job *job, const char *subject, const json_t *object, const char *const *known,
                   size_t count) {
    const char *name;
    const json_t *member;
    json_object_foreach((json_t *)object, name, member) {
        size_t i = 0;
        while (i < count && strcmp(name, known[i]) != 0)
            i++;
        if (i == count)
            return job_fail(job, "unknown member %s in %s; choose from %s",
                            bytes_quote(bytes_of_text(name)).text, subject,
                            choice_list(job, known, count));
    }
    return true;
}

const json_t *member_given(const json_t *object, const char *name) {
    const json_t *member = json_object_get(object, name);
    return json_is_null(member) ? NULL : member;
}

void member_explain(Job *job, const json_t *object, const char *name, const char *expectation) {
    job_record_error(job, "%s must be %s, not %s", name, expectation,
                     document_quote(json_object_get(object, name)).text);
}

/* As with an SQL argument, text that spells a number will do. */
static bool read_number(const json_t *value, Number *number) {
    *number = json_is_integer(value) ? number_of_integer(json_integer_value(value))
                                     : number_of_real(json_real_value(value));
    return json_is_number(value) ||
           (json_is_string(value) && number_parse(document_bytes(value), number));
}

bool member_integer(Job *job, const json_t *object, const char *name, int64_t min, int64_t max,
                    int64_t *integer) {
    const json_t *member = member_given(object, name);
    Number number;
    if (!member)
        return true;
    if (!read_number(member, &number) || !number_is_whole_within(number, min, max))
        return member_refuse(job, object, name, number_describe_range(min, max).text);
    *integer = number.integer;
    return true;
}

bool member_real(Job *job, const json_t *object, const char *name, double *real) {
    const json_t *member = member_given(object, name);
    Number number;
    if (!member)
        return true;
    if (!read_number(member, &number))
        return member_refuse(job, object, name, "a number");
    *real = number.real;
    return true;
}

/* A string as it is, or a number spelled out in `digits`. */
static Bytes read_spelling(const json_t *value, Quoted *digits) {
    *digits = document_quote(value);
    return json_is_number(value) ? bytes_of_text(digits->text) : document_bytes(value);
}

bool member_seconds(Job *job, const json_t *object, const char *name, double *seconds) {
    const json_t *member = member_given(object, name);
    Quoted digits;
    return !member || duration_parse(read_spelling(member, &digits), seconds) ||
           member_refuse(job, object, name, DURATION_EXPECTED);
}

bool member_bytes(Job *job, const json_t *object, const char *name, uint64_t *bytes) {
    const json_t *member = member_given(object, name);
    Quoted digits;
    return !member || size_parse(read_spelling(member, &digits), bytes) ||
           member_refuse(job, object, name, SIZE_EXPECTED);
}

bool member_text(Job *job, const json_t *object, const char *name, const char **text) {
    const json_t *member = member_given(object, name);
    if (member && !json_is_string(member))
        return member_refuse(job, object, name, "text");
    if (member)
        *text = json_string_value(member);
    return true;
}

bool member_choice(Job *job, const json_t *object, const char *name, const char *const *names,
                   size_t count, int *choice) {
    const json_t *member = member_given(object, name);
    return !member || choice_find(document_bytes(member), names, count, choice) ||
           choice_refuse(job, name, document_quote(member), names, count);
}
