#include "advice/fields.h"

#include <math.h>

json_t *object_value(const Field *fields) {
    json_t *object = json_object();
    bool is_whole = true;
    for (; fields->name; fields++)
        is_whole &= json_object_set_new(object, fields->name, fields->value) == 0;
    if (is_whole)
        return object;
    json_decref(object);
    return NULL;
}

json_t *rate_value(uint64_t part, uint64_t whole) {
    return whole > 0 ? json_real(round_half_even((double)part / (double)whole, 6)) : json_null();
}

json_t *seconds_value(double seconds) {
    if (seconds < 0 || isinf(seconds))
        return json_null();
    Number number = number_of_real(seconds);
    return number.is_whole ? json_integer(number.integer) : json_real(seconds);
}

json_t *text_value(Job *job, const char *text) {
    if (!text)
        return json_null();
    json_t *value = json_string(text);
    return value ? value : document_string(job, bytes_of_text(text));
}
