/* The C library does the hard conversions. Its decimal point depends on the locale, so numbers go
 * to it without one, as in "125e-2" for 1.25, and the one that it writes is skipped. */
#include "text/number.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* No double has more significant digits than 767. */
enum { DIGITS_MAX = 800, EXPONENT_MAX = 100000000 };

/* digits * 10^exponent, with no leading zeros: zero has no digits. */
typedef struct Decimal {
    char digits[DIGITS_MAX + sizeof "e-2147483648"];
    int count;
    int exponent;
    bool is_negative;
} Decimal;

static bool is_digit(uint8_t c) {
    return c >= '0' && c <= '9';
}

static bool take_byte(Bytes *rest, uint8_t byte) {
    bool found = rest->size > 0 && rest->data[0] == byte;
    if (found)
        *rest = bytes_after(*rest, 1);
    return found;
}

/* Takes an optional sign, and says whether it was a minus. */
static bool take_sign(Bytes *rest) {
    return !take_byte(rest, '+') && take_byte(rest, '-');
}

/* Appends a run of digits to `decimal`, and returns its length. */
static int take_digits(Bytes *rest, Decimal *decimal) {
    int taken = 0;
    for (; rest->size > 0 && is_digit(rest->data[0]); *rest = bytes_after(*rest, 1), taken++) {
        if (decimal->count == DIGITS_MAX)
            decimal->exponent++;
        else if (decimal->count > 0 || rest->data[0] != '0')
            decimal->digits[decimal->count++] = (char)rest->data[0];
    }
    return taken;
}

static bool take_exponent(Bytes *rest, Decimal *decimal) {
    if (!take_byte(rest, 'e') && !take_byte(rest, 'E'))
        return true;
    int sign = take_sign(rest) ? -1 : 1;
    int exponent = 0;
    size_t before = rest->size;
    for (; rest->size > 0 && is_digit(rest->data[0]); *rest = bytes_after(*rest, 1))
        if (exponent < EXPONENT_MAX)
            exponent = exponent * 10 + (rest->data[0] - '0');
    decimal->exponent += sign * exponent;
    return rest->size < before;
}

static bool decimal_parse(Bytes text, Decimal *decimal) {
    Bytes rest = bytes_trim(text);
    decimal->count = decimal->exponent = 0;
    decimal->is_negative = take_sign(&rest);
    if (rest.size > KEY_SIZE_MAX)
        return false;
    int whole = take_digits(&rest, decimal);
    int fraction = take_byte(&rest, '.') ? take_digits(&rest, decimal) : 0;
    decimal->exponent -= fraction;
    return whole + fraction > 0 && take_exponent(&rest, decimal) && rest.size == 0;
}

/* The magnitude of `real`, correctly rounded to `count` significant digits. */
static void decimal_of_real(double real, int count, Decimal *decimal) {
    char text[DIGITS_MAX + 32];
    snprintf(text, sizeof text, "%.*e", count - 1, fabs(real));
    const char *mark = strrchr(text, 'e');
    decimal->digits[0] = text[0];
    memcpy(decimal->digits + 1, mark - (count - 1), (size_t)(count - 1));
    decimal->count = count;
    decimal->exponent = (int)strtol(mark + 1, NULL, 10) - (count - 1);
    decimal->is_negative = signbit(real);
}

/* The value of up to 19 digits. */
static uint64_t decimal_significand(const Decimal *decimal, int count) {
    uint64_t value = 0;
    for (int i = 0; i < count; i++)
        value = value * 10 + (uint64_t)(decimal->digits[i] - '0');
    return value;
}

static double decimal_to_real(Decimal *decimal) {
    static const double powers[] = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
    double magnitude;
    if (decimal->count <= DBL_DIG && decimal->exponent <= 0 && decimal->exponent > -10) {
        /* Both operands are exact, so the quotient is correctly rounded. */
        double significand = (double)decimal_significand(decimal, decimal->count);
        magnitude = significand / powers[-decimal->exponent];
    } else {
        snprintf(decimal->digits + decimal->count, sizeof "e-2147483648", "e%d", decimal->exponent);
        magnitude = strtod(decimal->digits, NULL);
    }
    return decimal->is_negative ? -magnitude : magnitude;
}

/* Adds one to the last digit. */
static void decimal_increment(Decimal *decimal) {
    while (decimal->count > 0 && decimal->digits[decimal->count - 1] == '9') {
        decimal->count--;
        decimal->exponent++;
    }
    if (decimal->count == 0)
        decimal->digits[decimal->count++] = '1';
    else
        decimal->digits[decimal->count - 1]++;
}

static void decimal_drop_zeros(Decimal *decimal) {
    while (decimal->count > 0 && decimal->digits[decimal->count - 1] == '0') {
        decimal->count--;
        decimal->exponent++;
    }
}

Number number_of_real(double real) {
    if (real >= -0x1p63 && real < 0x1p63 && real == (double)(int64_t)real)
        return (Number){.real = real, .integer = (int64_t)real, .is_whole = true};
    return (Number){.real = real};
}

bool number_parse(Bytes text, Number *number) {
    Decimal decimal;
    if (!decimal_parse(text, &decimal))
        return false;
    if (decimal.exponent == 0 && decimal.count <= 19) {
        uint64_t magnitude = decimal_significand(&decimal, decimal.count);
        if (magnitude <= INT64_MAX) {
            int64_t integer = (int64_t)magnitude;
            *number = number_of_integer(decimal.is_negative ? -integer : integer);
            return true;
        }
    }
    *number = number_of_real(decimal_to_real(&decimal));
    return isfinite(number->real);
}

bool number_scale(Bytes text, uint64_t multiplier, uint64_t divisor, uint64_t *result) {
    Decimal decimal;
    if (!decimal_parse(text, &decimal) || (decimal.is_negative && decimal.count > 0))
        return false;
    int kept = decimal.count < 19 ? decimal.count : 19;
    int exponent = decimal.exponent + decimal.count - kept;
    Uint128 value = (Uint128)decimal_significand(&decimal, kept) * multiplier;
    for (; exponent > 0 && value > 0 && value / divisor <= INT64_MAX; exponent--)
        value *= 10;
    for (; exponent < 0 && value > 0; exponent++)
        value /= 10;
    *result = (uint64_t)(value / divisor);
    return value / divisor <= INT64_MAX;
}

static void shortest_decimal(double real, Decimal *decimal) {
    for (int count = isnormal(real) ? DBL_DIG : 1;; count++) {
        decimal_of_real(real, count, decimal);
        if (decimal_to_real(decimal) == real)
            break;
        /* Above a power of two the doubles are twice as far apart, so the farther neighbour may
         * read back when the nearer does not. */
        decimal_increment(decimal);
        if (decimal_to_real(decimal) == real)
            break;
    }
    decimal_drop_zeros(decimal);
}

NumberText number_format(double real) {
    NumberText result;
    char *text = result.text;
    const size_t room = sizeof result.text;
    const char *sign = real < 0 ? "-" : "";
    Number number = number_of_real(real);
    if (number.is_whole) {
        snprintf(text, room, "%" PRId64, number.integer);
        return result;
    }
    if (!isfinite(real)) {
        snprintf(text, room, "%s%s", sign, isnan(real) ? "NaN" : "Inf");
        return result;
    }
    Decimal decimal;
    shortest_decimal(real, &decimal);
    char digits[DBL_DECIMAL_DIG + 1] = {0};
    memcpy(digits, decimal.digits, (size_t)decimal.count);
    int point = decimal.count + decimal.exponent;
    if (point < -3 || point > 16)
        snprintf(text, room, "%s%c%s%se%+03hd", sign, digits[0], digits[1] ? "." : "", digits + 1,
                 (short)(point - 1));
    else if (point <= 0)
        snprintf(text, room, "%s0.%.*s%s", sign, -point, "000", digits);
    else
        snprintf(text, room, "%s%.*s.%s", sign, point, digits, digits + point);
    return result;
}

char *number_write_digits(uint64_t value, char *end) {
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    for (; value >= 100; value /= 100) {
        end -= 2;
        memcpy(end, pairs + 2 * (value % 100), 2);
    }
    memcpy(end - 2, pairs + 2 * value, 2);
    return end - (value >= 10 ? 2 : 1);
}

double round_half_even(double real, int64_t digits) {
    if (!isfinite(real) || real == 0 || digits > DIGITS_MAX)
        return real;
    Decimal exact;
    decimal_of_real(real, DIGITS_MAX, &exact);
    decimal_drop_zeros(&exact);
    if (digits >= -exact.exponent)
        return real;
    int64_t kept = digits < -DIGITS_MAX ? -1 : exact.count + exact.exponent + digits;
    if (kept < 0)
        return copysign(0, real);
    char first_dropped = exact.digits[kept];
    bool is_tie = first_dropped == '5' && kept + 1 == exact.count;
    bool is_odd = kept > 0 && (exact.digits[kept - 1] - '0') % 2 == 1;
    exact.count = (int)kept;
    exact.exponent = (int)-digits;
    if (is_tie ? is_odd : first_dropped >= '5')
        decimal_increment(&exact);
    return decimal_to_real(&exact);
}

double round_to_digits(double real, int count) {
    return real > 0 ? round_half_even(real, count - 1 - (int64_t)floor(log10(real))) : 0;
}

Quoted number_describe_range(int64_t min, int64_t max) {
    Quoted range = {"a whole number"};
    if (max < INT64_MAX)
        snprintf(range.text, sizeof range, "a whole number from %" PRId64 " to %" PRId64, min, max);
    else if (min > INT64_MIN)
        snprintf(range.text, sizeof range, "a whole number from %" PRId64 " up", min);
    return range;
}
