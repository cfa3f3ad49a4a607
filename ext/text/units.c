#include "text/units.h"

#include <math.h>
#include <stdio.h>

static const struct {
    const char *name;
    double seconds;
} time_units[] = {{"y", 365 * 86400}, {"M", 30 * 86400}, {"w", 7 * 86400}, {"d", 86400},
                  {"h", 3600},        {"m", 60},         {"s", 1},         {"ms", 0.001}};
enum { DAYS = 3, SECONDS = 6 }; /* positions in time_units */

static const char *const decimal_units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
static const char *const binary_units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
static const char *const short_units[] = {"B", "k", "m", "g", "t"};

/* A letter other than the e of an exponent. */
static bool is_unit_letter(uint8_t c) {
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z' && (c | 0x20) != 'e';
}

/* Takes a run of such letters off the front of `rest`, or a run of anything else. */
static Bytes take_run(Bytes *rest, bool of_letters) {
    Bytes run = {rest->data, 0};
    while (run.size < rest->size && is_unit_letter(run.data[run.size]) == of_letters)
        run.size++;
    if (run.size > 0)
        *rest = bytes_after(*rest, run.size);
    return run;
}

bool duration_parse(Bytes text, double *seconds) {
    Bytes rest = bytes_trim(text);
    double sum = 0;
    size_t unit = 0;
    do {
        Number amount;
        if (!number_parse(take_run(&rest, false), &amount) || amount.real < 0)
            return false;
        Bytes name = rest.size > 0 ? take_run(&rest, true) : bytes_of_text("s");
        while (unit < COUNT_OF(time_units) &&
               !bytes_equal(name, bytes_of_text(time_units[unit].name)))
            unit++;
        if (unit == COUNT_OF(time_units))
            return false;
        /* Rounding removes the error of the product, so that 1.1h is 3960. */
        double term = amount.real * time_units[unit].seconds;
        sum += unit++ == SECONDS ? term : round_half_even(term, 9);
    } while (rest.size > 0);
    if (isfinite(sum))
        *seconds = sum;
    return isfinite(sum);
}

static NumberText with_unit(double amount, const char *space, const char *unit) {
    NumberText result = number_format(amount);
    size_t used = strlen(result.text);
    snprintf(result.text + used, sizeof result.text - used, "%s%s", space, unit);
    return result;
}

NumberText duration_format(double seconds) {
    size_t unit = seconds > 0 ? DAYS : SECONDS;
    while (unit < SECONDS && fmod(seconds, time_units[unit].seconds) != 0)
        unit++;
    return with_unit(seconds / time_units[unit].seconds, "", time_units[unit].name);
}

bool size_parse(Bytes text, uint64_t *bytes) {
    Bytes unit = bytes_trim(text);
    Bytes digits = take_run(&unit, false);
    Number number;
    if (unit.size == 0)
        return number_parse(digits, &number) && number.is_whole &&
               number_scale(digits, 1, 1, bytes);
    uint64_t decimal = 1, binary = 1;
    for (size_t i = 0; i < COUNT_OF(short_units); i++, decimal *= 1000, binary *= 1024) {
        if (bytes_match(unit, decimal_units[i]))
            return number_scale(digits, decimal, 1, bytes);
        if (bytes_match(unit, binary_units[i]) || bytes_match(unit, short_units[i]))
            return number_scale(digits, binary, 1, bytes);
    }
    return false;
}

NumberText size_format(uint64_t bytes, unsigned base) {
    double amount = (double)bytes;
    size_t unit = 0;
    for (; round_to_digits(amount, 3) >= 1000; unit++)
        amount /= base;
    return with_unit(round_to_digits(amount, 3), " ",
                     base == 1000 ? decimal_units[unit] : binary_units[unit]);
}
