#include "api/glue/arguments.h"

#include "text/choice.h"

#include <math.h>
#include <stdio.h>

Bytes value_bytes(sqlite3_value *value) {
    if (sqlite3_value_type(value) == SQLITE_BLOB)
        return value_blob(value);
    const uint8_t *text = sqlite3_value_text(value);
    return (Bytes){text, text ? (size_t)sqlite3_value_bytes(value) : 0};
}

Bytes value_key_bytes(Job *job, sqlite3_value *value, int type, NumberText *digits) {
    switch (type) {
    case SQLITE_NULL: return bytes_of_text("");
    case SQLITE_INTEGER: return number_integer_text(sqlite3_value_int64(value), digits);
    case SQLITE_FLOAT:
        *digits = number_format(sqlite3_value_double(value));
        return bytes_of_text(digits->text);
    default: break;
    }
    Bytes bytes = value_bytes(value);
    if (!bytes.data)
        job_out_of_memory(job);
    if (bytes.size <= KEY_SIZE_MAX)
        return bytes;
    job_record_error(job, "a key of %zu bytes is over the limit of 1 MiB; use a digest of it",
                     bytes.size);
    return (Bytes){0};
}

bool value_number(sqlite3_value *value, Number *number) {
    switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER: *number = number_of_integer(sqlite3_value_int64(value)); return true;
    case SQLITE_FLOAT:
        *number = number_of_real(sqlite3_value_double(value));
        return isfinite(number->real);
    case SQLITE_TEXT: return number_parse(value_bytes(value), number);
    default: return false;
    }
}

Quoted value_quote(sqlite3_value *value) {
    Quoted quoted = {"NULL"};
    char *text = quoted.text;
    switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER: snprintf(text, sizeof quoted, "%lld", sqlite3_value_int64(value)); break;
    case SQLITE_FLOAT:
        snprintf(text, sizeof quoted, "%s", number_format(sqlite3_value_double(value)).text);
        break;
    case SQLITE_BLOB:
        snprintf(text, sizeof quoted, "a BLOB of %d bytes", sqlite3_value_bytes(value));
        break;
    case SQLITE_TEXT: return bytes_quote(value_bytes(value));
    default: break;
    }
    return quoted;
}

void argument_explain(Call *call, int index, const char *expectation) {
    job_record_error(&call->job, "%s must be %s, not %s", call->signature->arguments[index],
                     expectation, value_quote(call->argv[index]).text);
}

static bool keeps_default(const Call *call, int index) {
    return index >= call->signature->required && !argument_given(call, index);
}

bool argument_integer(Call *call, int index, int64_t min, int64_t max, int64_t *integer) {
    if (keeps_default(call, index))
        return true;
    Number number;
    if (!value_number(call->argv[index], &number) || !number_is_whole_within(number, min, max))
        return argument_refuse(call, index, number_describe_range(min, max).text);
    *integer = number.integer;
    return true;
}

bool argument_real(Call *call, int index, double *real) {
    if (keeps_default(call, index))
        return true;
    Number number;
    if (!value_number(call->argv[index], &number))
        return argument_refuse(call, index, "a number");
    *real = number.real;
    return true;
}

bool argument_rate(Call *call, int index, double *rate) {
    return argument_real(call, index, rate) &&
           ((*rate > 0 && *rate < 1) || argument_refuse(call, index, "above 0 and below 1"));
}

bool argument_blob(Call *call, int index, Bytes *blob) {
    if (keeps_default(call, index))
        return true;
    if (sqlite3_value_type(call->argv[index]) != SQLITE_BLOB)
        return argument_refuse(call, index, "a BLOB");
    *blob = value_blob(call->argv[index]);
    return blob->data || job_out_of_memory(&call->job);
}

bool argument_text(Call *call, int index, const char **text) {
    if (keeps_default(call, index))
        return true;
    int type = sqlite3_value_type(call->argv[index]);
    if (type == SQLITE_NULL || type == SQLITE_BLOB)
        return argument_refuse(call, index, "text");
    Bytes bytes = value_bytes(call->argv[index]);
    if (!bytes.data)
        return job_out_of_memory(&call->job);
    *text = (const char *)bytes.data;
    return strlen(*text) == bytes.size || argument_refuse(call, index, "text without a NUL");
}

bool argument_check_not_jsonb(Call *call, int index) {
    return !argument_given(call, index) || sqlite3_value_type(call->argv[index]) != SQLITE_BLOB ||
           job_fail(&call->job, "%s cannot be %s; if it is JSONB, wrap it in json()",
                    call->signature->arguments[index], value_quote(call->argv[index]).text);
}

bool argument_document(Call *call, int index, json_t **object) {
    const char *text = NULL;
    if (!argument_check_not_jsonb(call, index) || !argument_text(call, index, &text))
        return false;
    if (!text)
        return true;
    if (!document_is_object(bytes_of_text(text)))
        return argument_refuse(call, index, "a JSON object");
    *object = document_parse(&call->job, call->signature->arguments[index], bytes_of_text(text));
    return *object;
}

bool value_choice(Job *job, sqlite3_value *value, const char *noun, const char *const *names,
                  size_t count, int *choice) {
    if (sqlite3_value_type(value) == SQLITE_TEXT) {
        Bytes text = value_bytes(value);
        if (!text.data)
            return job_out_of_memory(job);
        if (choice_find(text, names, count, choice))
            return true;
    }
    return choice_refuse(job, noun, value_quote(value), names, count);
}

bool argument_choice(Call *call, int index, const char *const *names, size_t count, int *choice) {
    return keeps_default(call, index) ||
           value_choice(&call->job, call->argv[index], call->signature->arguments[index], names,
                        count, choice);
}

static Bytes unquote(Bytes text) {
    text = bytes_trim(text);
    bool is_quoted = text.size >= 2 && (text.data[0] == '\'' || text.data[0] == '"') &&
                     text.data[text.size - 1] == text.data[0];
    return is_quoted ? (Bytes){text.data + 1, text.size - 2} : text;
}

bool module_options(Call *call, int argc, const char *const *argv, const char *example,
                    Bytes *values) {
    const char *const *names = call->signature->arguments;
    int count = signature_argument_count(call->signature);
    for (int i = ARGV_OPTIONS; i < argc; i++) {
        const char *equals = strchr(argv[i], '=');
        Bytes name = {(const uint8_t *)argv[i], equals ? (size_t)(equals - argv[i]) : 0};
        int option = i - ARGV_OPTIONS;
        bool is_known =
            equals ? choice_find(unquote(name), names, (size_t)count, &option) : option < count;
        if (!is_known || values[option].data)
            return job_fail(&call->job, "%s argument %s; write %s",
                            is_known ? "repeated" : "unknown",
                            bytes_quote(bytes_of_text(argv[i])).text, example);
        values[option] = unquote(bytes_of_text(equals ? equals + 1 : argv[i]));
    }
    return true;
}
