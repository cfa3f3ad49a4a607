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

bool part_has(Part part, const char *name) {
    return member_given(part.json, name);
}

Part part_object(Part part, const char *name) {
    const json_t *value = json_object_get(part.json, name);
    return (Part){part.job, checked(part.job, name, value, json_is_object(value), "an object")};
}

Part part_list(Part part, const char *name) {
    const json_t *value = json_object_get(part.json, name);
    return (Part){part.job, checked(part.job, name, value, json_is_array(value), "an array")};
}

bool part_flag(Part part, const char *name) {
    const json_t *value = json_object_get(part.json, name);
    checked(part.job, name, value, json_is_boolean(value), "true or false");
    return json_is_true(value);
}

uint64_t part_count(Part part, const char *name) {
    const json_t *value = json_object_get(part.json, name);
    bool is_count = json_is_integer(value) && json_integer_value(value) >= 0;
    return (uint64_t)json_integer_value(checked(part.job, name, value, is_count, "a count"));
}

double part_real(Part part, const char *name) {
    const json_t *value = json_object_get(part.json, name);
    bool is_real = json_is_number(value) && json_number_value(value) >= 0;
    return json_number_value(checked(part.job, name, value, is_real, "a number from 0 up"));
}

double part_rate(Part part, const char *name) {
    const json_t *value = json_object_get(part.json, name);
    double rate = json_number_value(value);
    bool is_rate = json_is_number(value) && rate >= 0 && rate <= 1;
    return json_number_value(checked(part.job, name, value, is_rate, "a number from 0 to 1"));
}

static const char *text_of(Job *job, const char *name, const json_t *value) {
    return checked(job, name, value, json_is_string(value), "text") ? json_string_value(value) : "";
}

const char *part_text(Part part, const char *name) {
    return text_of(part.job, name, json_object_get(part.json, name));
}

bool part_says(Part part, const char *name, const char *text) {
    return part_has(part, name) && strcmp(part_text(part, name), text) == 0;
}

size_t list_size(Part list) {
    return job_ok(list.job) ? json_array_size(list.json) : 0;
}

Part list_object(Part list, size_t index) {
    const json_t *value = json_array_get(list.json, index);
    return (Part){list.job,
                  checked(list.job, "an element", value, json_is_object(value), "an object")};
}

const char *list_text(Part list, size_t index) {
    return text_of(list.job, "an element", json_array_get(list.json, index));
}

bool advice_answer(Part advice, Part *answer) {
    const char *name = part_has(advice, "recommendation") ? "recommendation" : "fallback";
    if (!part_has(advice, name))
        return false;
    *answer = part_object(advice, name);
    return true;
}
