#include "source/cells.h"

#include "text/date.h"
#include "text/units.h"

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

static bool add_size(const Description *description, const Cell *cell, int64_t *sum) {
    int64_t size = cell->is_number ? size_of_number(cell->number) : ABSENT;
    if (size == ABSENT ||
        __builtin_mul_overflow(size, max_u64((uint64_t)description->size_unit, 1), &size) ||
        __builtin_add_overflow(*sum == ABSENT ? 0 : *sum, size, &size))
        return false;
    *sum = size;
    return true;
}

static bool read_time(Reader *reader, TimeUnit usual, const Cell *cell, double *time) {
    const Description *description = reader->options.description;
    TimeUnit unit = description->time_unit ? description->time_unit : usual;
    double seconds;
    if (!cell->is_number && !date_parse(cell->text, &seconds))
        return false;
    if (cell->is_number && !unit && !description->is_raw)
        unit = time_unit_guess(cell->number.real, &reader->undated_times);
    if (cell->is_number)
        seconds = time_in_seconds(cell->number, unit);
    if (seconds >= 0)
        *time = seconds;
    return seconds >= 0;
}

bool cell_time(Reader *reader, TimeUnit usual, Bytes text, double *seconds) {
    Cell cell;
    cell_of_text(text, &cell);
    return read_time(reader, usual, &cell, seconds);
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

void cell_clear(Access *access, Role role) {
    switch (role) {
    case ROLE_SIZE: access->size = ABSENT; break;
    case ROLE_TIME: access->time = ABSENT; break;
    case ROLE_TTL: access->ttl = 0; break;
    case ROLE_COST: access->cost = ABSENT; break;
    case ROLE_REPEATS: access->repeats = 1; break;
    case ROLE_CLIENT: access->client = 0; break;
    default: break;
    }
}

bool cell_store(Reader *reader, Role role, const Cell *cell) {
    const Description *description = reader->options.description;
    Access *access = &reader->access;
    if (role == ROLE_SIZE)
        return add_size(description, cell, &access->size);
    if (role == ROLE_TIME)
        return read_time(reader, TIME_UNIT_DEFAULT, cell, &access->time);
    if (role == ROLE_OP) {
        access->op = OP_GET;
        return cell_op(description, cell->text, &access->op) || scan_is_lacking(cell->text);
    }
    if (role == ROLE_CLIENT) {
        access->client =
            client_hash(cell->text.size > 0 ? cell->text
                                            : bytes_of_text(number_format(cell->number.real).text));
        return true;
    }
    double seconds;
    if (role == ROLE_TTL && !cell->is_number && duration_parse(cell->text, &seconds)) {
        access->ttl = seconds;
        return true;
    }
    if (!cell->is_number || cell->number.real < 0 ||
        (role == ROLE_REPEATS && !cell->number.is_whole))
        return false;
    if (role == ROLE_REPEATS)
        access->repeats = (uint64_t)cell->number.integer;
    else
        *(role == ROLE_TTL ? &access->ttl : &access->cost) = cell->number.real;
    return true;
}

const char *cell_remedy(const Job *job, Role role) {
#define OPS_REMEDY "say whether it is a get, pass, set, delete or fill, as in "
#define OPS_EXAMPLE "{\"ops\": {\"0\": \"get\", \"1\": \"set\"}}"
    switch (role) {
    case ROLE_SIZE: return "write a whole number of bytes from 0 up, in digits";
    case ROLE_TIME: return "write a number of seconds from 0 up, such as 12.5, or an ISO 8601 date";
    case ROLE_OP:
        return job_remedy(job, OPS_REMEDY "the description " OPS_EXAMPLE,
                          OPS_REMEDY "--describe '" OPS_EXAMPLE "'");
    case ROLE_TTL: return "write " DURATION_EXPECTED;
    case ROLE_COST: return "write a number from 0 up";
    default: return "write a whole number from 0 up";
    }
}
