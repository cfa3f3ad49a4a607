#include "source/cells.h"

#include "text/date.h"

#include <stdio.h>

bool cell_parse_number(Bytes text, Number *number) {
    static const uint32_t powers[] = {1,      10,      100,      1000,      10000,
                                      100000, 1000000, 10000000, 100000000, 1000000000};
    uint64_t whole;
    size_t digits = scan_read_digits(text, &whole);
    if (digits > 0 && digits < text.size && text.size < SCAN_DIGITS_MAX &&
        text.data[digits] == '.') {
        uint64_t fraction;
        size_t decimals = scan_read_digits(bytes_after(text, digits + 1), &fraction);
        bool is_short = digits + 1 + decimals == text.size && decimals < COUNT_OF(powers);
        uint64_t scaled = is_short ? whole * powers[decimals] + fraction : UINT64_MAX;
        /* Both operands are exact, so the quotient is correctly rounded. */
        if (scaled < (uint64_t)1 << 53) {
            *number = number_of_real((double)scaled / powers[decimals]);
            return true;
        }
    }
    return number_parse(text, number);
}

static bool is_lacking(const Cell *cell) {
    return !cell->is_number && scan_is_lacking(cell->text);
}

static bool add_size(const Description *description, const Cell *cell, int64_t *sum) {
    if (!cell->is_number)
        return is_lacking(cell);
    int64_t size = size_of_number(cell->number);
    return size != ABSENT &&
           !__builtin_mul_overflow(size, max_u64((uint64_t)description->size_unit, 1), &size) &&
           !__builtin_add_overflow(*sum == ABSENT ? 0 : *sum, size, sum);
}

/* Whole seconds and the rest are converted apart where the count exceeds a double's 53 bits. */
static double seconds_of(Number number, TimeUnit unit) {
    static const int64_t ticks_per_second[] = {1, 1, 1000, 1000000, 1000000000, 10000000};
    int64_t ticks = ticks_per_second[unit];
    int64_t epoch = unit == TIME_UNIT_FILETIME ? 11644473600 : 0; /* 1970, counted from 1601 */
    if (!number.is_whole || number.real < 0x1p53)
        return number.real / (double)ticks - (double)epoch;
    int64_t whole = number.integer / ticks - epoch;
    return (double)whole + (double)(number.integer % ticks) / (double)ticks;
}

static bool read_time(const Description *description, TimeUnit usual, const Cell *cell,
                      double *time) {
    double seconds;
    if (cell->is_number)
        seconds = seconds_of(cell->number, description->time_unit ? description->time_unit : usual);
    else if (!date_parse(cell->text, &seconds))
        return false;
    *time = seconds >= 0 ? seconds : ABSENT;
    return seconds >= 0;
}

bool cell_time(const Description *description, TimeUnit usual, Bytes text, double *time) {
    Cell cell;
    cell_of_text(text, &cell);
    return read_time(description, usual, &cell, time);
}

bool cell_op(const Description *description, Bytes text, Op *op) {
    for (size_t i = 0; i < description->op_count; i++) {
        if (bytes_match(text, description->ops[i].word)) {
            *op = description->ops[i].op;
            return true;
        }
    }
    return op_of_word(text, op);
}

static bool read_amount(const Cell *cell, double lacking, double *amount) {
    *amount = cell->is_number ? cell->number.real : lacking;
    return cell->is_number ? *amount >= 0 : is_lacking(cell);
}

static bool read_repeats(const Cell *cell, uint64_t *repeats) {
    *repeats = cell->is_number ? (uint64_t)cell->number.integer : 1;
    return cell->is_number ? size_of_number(cell->number) != ABSENT : is_lacking(cell);
}

bool cell_store(const Description *description, Role role, const Cell *cell, Access *access) {
    switch (role) {
    case ROLE_SIZE: return add_size(description, cell, &access->size);
    case ROLE_TIME:
        access->time = ABSENT;
        return is_lacking(cell) || read_time(description, TIME_UNIT_S, cell, &access->time);
    case ROLE_OP:
        access->op = OP_GET;
        return cell_op(description, cell->text, &access->op) || is_lacking(cell);
    case ROLE_TTL: return read_amount(cell, 0, &access->ttl);
    case ROLE_COST: return read_amount(cell, ABSENT, &access->cost);
    default: return read_repeats(cell, &access->repeats);
    }
}

bool cell_read(const Description *description, Role role, Bytes text, Access *access) {
    Cell cell = {text};
    if (role != ROLE_OP)
        cell_of_text(text, &cell);
    return cell_store(description, role, &cell, access);
}

const char *cell_remedy(Role role) {
    static const char *const remedies[ROLE_COUNT] = {
        [ROLE_SIZE] = "write a whole number of bytes from 0 up, in digits",
        [ROLE_TIME] = "write a number of seconds from 0 up, such as 12.5, or an ISO 8601 date",
        [ROLE_OP] =
            ("say whether it is a get, pass, set, delete or fill with the description's "
             "member ops (advise's --describe), as in {\"ops\": {\"0\": \"get\", \"1\": \"set\"}}"),
        [ROLE_TTL] = "write a number of seconds from 0 up",
        [ROLE_COST] = "write a number from 0 up",
        [ROLE_REPEATS] = "write a whole number from 0 up",
    };
    return remedies[role];
}

Refusal cell_refusal(Role role, Bytes text) {
    Refusal refusal;
    snprintf(refusal.text, sizeof refusal.text, "has the %s %s; %s", role_name(role),
             bytes_quote(text).text, cell_remedy(role));
    return refusal;
}
