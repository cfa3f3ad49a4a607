/* Builds the advice's JSON.
 *
 * A value is a new reference, or NULL if memory ran out. Each function that takes one takes over
 * the reference, and hands a NULL on or makes it the job's failure. */
#ifndef LRUBLOOM_ADVICE_FIELDS_H
#define LRUBLOOM_ADVICE_FIELDS_H

#include "text/document.h"
#include "text/number.h"

typedef struct Field {
    const char *name;
    json_t *value;
} Field;

/* The fields end with one of zeros. */
json_t *object_value(const Field *fields);

static inline json_t *count_value(uint64_t count) {
    return json_integer((json_int_t)count);
}

/* To six decimals, or null over nothing. */
json_t *rate_value(uint64_t part, uint64_t whole);

/* A rate, or a difference of rates, to six decimals. */
static inline json_t *share_value(double share) {
    return json_real(round_half_even(share, 6) + 0.0);
}

static inline json_t *money_value(double amount) {
    return json_real(round_to_digits(amount, 9));
}

/* Null if they are negative or infinite, which is how a time or a TTL is absent. */
json_t *seconds_value(double seconds);

/* The text as it is if it is UTF-8, and otherwise with \xNN escapes. NULL gives null. */
json_t *text_value(Job *job, const char *text);

static inline bool field_put(Job *job, json_t *object, const char *name, json_t *value) {
    return json_object_set_new(object, name, value) == 0 || job_out_of_memory(job);
}

/* `list` may be the NULL of a failed json_array(). */
static inline bool list_add(Job *job, json_t *list, json_t *value) {
    return json_array_append_new(list, value) == 0 || job_out_of_memory(job);
}

#endif
