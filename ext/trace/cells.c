#include "trace/cells.h"

#include "base/date.h"

#include <stdio.h>

static bool is_lacking(Bytes text) {
    return text.size == 0 || (text.size == 1 && text.data[0] == '-');
}

bool cell_size(const Description *description, Bytes text, int64_t *size) {
    Number number;
    *size = ABSENT;
    if (is_lacking(text))
        return true;
    if (!number_parse(text, &number) || size_of_number(number) == ABSENT)
        return false;
    return !__builtin_mul_overflow(number.integer, max_u64((uint64_t)description->size_unit, 1),
                                   size);
}

/* Whole seconds and the rest are converted apart, since nanoseconds exceed a double's 53 bits. */
static double seconds_of(Number number, TimeUnit unit) {
    static const int64_t ticks_per_second[] = {1, 1, 1000, 1000000, 1000000000, 10000000};
    int64_t ticks = ticks_per_second[unit];
    int64_t epoch = unit == TIME_UNIT_FILETIME ? 11644473600 : 0; /* 1970, counted from 1601 */
    if (!number.is_whole)
        return number.real / (double)ticks - (double)epoch;
    int64_t whole = number.integer / ticks - epoch;
    return (double)whole + (double)(number.integer % ticks) / (double)ticks;
}

bool cell_time(const Description *description, TimeUnit usual, Bytes text, double *time) {
    Number number;
    if (!number_parse(text, &number))
        return date_parse(text, time) && *time >= 0;
    *time = seconds_of(number, description->time_unit ? description->time_unit : usual);
    return *time >= 0;
}

bool cell_op(const Description *description, Bytes text, Op *op) {
    static const OpWord usual[] = {
        {"get", OP_GET},    {"set", OP_SET},     {"delete", OP_DELETE}, {"read", OP_GET},
        {"write", OP_SET},  {"gets", OP_GET},    {"head", OP_GET},      {"pass", OP_PASS},
        {"fill", OP_FILL},  {"add", OP_SET},     {"replace", OP_SET},   {"cas", OP_SET},
        {"append", OP_SET}, {"prepend", OP_SET}, {"incr", OP_SET},      {"decr", OP_SET},
        {"put", OP_SET},    {"del", OP_DELETE},  {"unlink", OP_DELETE}, {"purge", OP_DELETE},
    };
    size_t own = description->op_count;
    for (size_t i = 0; i < own + COUNT_OF(usual); i++) {
        const OpWord *entry = i < own ? &description->ops[i] : &usual[i - own];
        if (bytes_match(text, entry->word)) {
            *op = entry->op;
            return true;
        }
    }
    return false;
}

static bool read_amount(Bytes text, double lacking, double *amount) {
    Number number = {.real = lacking};
    bool is_sound = is_lacking(text) || (number_parse(text, &number) && number.real >= 0);
    *amount = number.real;
    return is_sound;
}

static bool add_size(const Description *description, Bytes text, int64_t *sum) {
    int64_t size;
    if (!cell_size(description, text, &size))
        return false;
    return size == ABSENT || !__builtin_add_overflow(*sum == ABSENT ? 0 : *sum, size, sum);
}

static bool read_repeats(Bytes text, uint64_t *repeats) {
    Number number = number_of_integer(1);
    if (!is_lacking(text) && (!number_parse(text, &number) || size_of_number(number) == ABSENT))
        return false;
    *repeats = (uint64_t)number.integer;
    return true;
}

bool cell_read(const Description *description, Role role, Bytes text, Access *access) {
    switch (role) {
    case ROLE_SIZE: return add_size(description, text, &access->size);
    case ROLE_TIME: return cell_time(description, TIME_UNIT_S, text, &access->time);
    case ROLE_OP: return cell_op(description, text, &access->op);
    case ROLE_TTL: return read_amount(text, 0, &access->ttl);
    case ROLE_COST: return read_amount(text, ABSENT, &access->cost);
    default: return read_repeats(text, &access->repeats);
    }
}

Refusal cell_refusal(Role role, Bytes text) {
    static const char *const remedies[ROLE_COUNT] = {
        [ROLE_SIZE] = "write a whole number of bytes from 0 up, in digits",
        [ROLE_TIME] = "write a number of seconds from 0 up, such as 12.5, or an ISO 8601 date",
        [ROLE_OP] = "say whether it is a get, pass, set, delete or fill with the description's "
                    "member ops, as in \"ops\": {\"0\": \"get\", \"1\": \"set\"}",
        [ROLE_TTL] = "write a number of seconds from 0 up",
        [ROLE_COST] = "write a number from 0 up",
        [ROLE_REPEATS] = "write a whole number from 0 up",
    };
    Refusal refusal;
    snprintf(refusal.text, sizeof refusal.text, "has the %s %s; %s", role_name(role),
             bytes_quote(text).text, remedies[role]);
    return refusal;
}
