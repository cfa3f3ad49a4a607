#include "cache/description.h"

#include "cache/capacity.h"

bool member_bytes(Job *job, const json_t *object, const char *name, uint64_t *bytes) {
    const json_t *value = member_given(object, name);
    if (!value)
        return true;
    Number number = json_is_integer(value) ? number_of_integer(json_integer_value(value))
                                           : number_of_real(json_real_value(value));
    Capacity text;
    if (json_is_number(value) && size_of_number(number) != ABSENT)
        *bytes = (uint64_t)number.integer;
    else if (json_is_string(value) && capacity_parse(document_bytes(value), &text) &&
             text.percentage.size == 0)
        *bytes = text.amount;
    else
        return member_refuse(job, object, name, "a number of bytes, such as 4096 or \"4KiB\"");
    return true;
}

bool member_seconds(Job *job, const json_t *object, const char *name, double *seconds) {
    const json_t *value = member_given(object, name);
    if (!value)
        return true;
    if (!json_is_number(value) || json_number_value(value) < 0)
        return member_refuse(job, object, name, "a number of seconds from 0 up");
    *seconds = fabs(json_number_value(value)); /* JSON has a negative zero */
    return true;
}
