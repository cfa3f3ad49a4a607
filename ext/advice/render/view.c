#include "advice/render/view.h"

/* The value if it is as expected, or else NULL, which Jansson reads as nothing. */
static const json_t *checked(Job *job, const char *name, const json_t *value, bool is_as_expected,
                             const char *expectation) {
    if (is_as_expected)
        return value;
    job_record_error(job, "in the advice, %s must be %s, not %s; pass what lru_advise returned",
                     name, expectation, document_quote(value).text);
    return NULL;
}

bool view_has(View view, const char *name) {
    return member_given(view.json, name);
}

View view_object(View view, const char *name) {
    const json_t *value = json_object_get(view.json, name);
    return (View){view.job, checked(view.job, name, value, json_is_object(value), "an object")};
}

View view_list(View view, const char *name) {
    const json_t *value = json_object_get(view.json, name);
    return (View){view.job, checked(view.job, name, value, json_is_array(value), "an array")};
}

bool view_flag(View view, const char *name) {
    const json_t *value = json_object_get(view.json, name);
    checked(view.job, name, value, json_is_boolean(value), "true or false");
    return json_is_true(value);
}

uint64_t view_count(View view, const char *name) {
    const json_t *value = json_object_get(view.json, name);
    bool is_count = json_is_integer(value) && json_integer_value(value) >= 0;
    return (uint64_t)json_integer_value(checked(view.job, name, value, is_count, "a count"));
}

double view_number(View view, const char *name) {
    const json_t *value = json_object_get(view.json, name);
    return json_number_value(checked(view.job, name, value, json_is_number(value), "a number"));
}

double view_real(View view, const char *name) {
    const json_t *value = json_object_get(view.json, name);
    bool is_real = json_is_number(value) && json_number_value(value) >= 0;
    return json_number_value(checked(view.job, name, value, is_real, "a number from 0 up"));
}

double view_rate(View view, const char *name) {
    const json_t *value = json_object_get(view.json, name);
    double rate = json_number_value(value);
    bool is_rate = json_is_number(value) && rate >= 0 && rate <= 1;
    return json_number_value(checked(view.job, name, value, is_rate, "a number from 0 to 1"));
}

static const char *text_of(Job *job, const char *name, const json_t *value) {
    return checked(job, name, value, json_is_string(value), "text") ? json_string_value(value) : "";
}

const char *view_text(View view, const char *name) {
    return text_of(view.job, name, json_object_get(view.json, name));
}

bool view_says(View view, const char *name, const char *text) {
    return view_has(view, name) && strcmp(view_text(view, name), text) == 0;
}

size_t list_size(View list) {
    return job_ok(list.job) ? json_array_size(list.json) : 0;
}

View list_object(View list, size_t index) {
    const json_t *value = json_array_get(list.json, index);
    return (View){list.job,
                  checked(list.job, "an element", value, json_is_object(value), "an object")};
}

const char *list_text(View list, size_t index) {
    return text_of(list.job, "an element", json_array_get(list.json, index));
}
