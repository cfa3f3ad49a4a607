/* Numbers to and from text, with a full stop whatever the host's locale. */
#ifndef LRUBLOOM_TEXT_NUMBER_H
#define LRUBLOOM_TEXT_NUMBER_H

#include "base/bytes.h"

typedef struct Number {
    double real;
    int64_t integer; /* if is_whole */
    bool is_whole;   /* a whole number that fits 64 bits, however it was written */
} Number;

static inline Number number_of_integer(int64_t integer) {
    return (Number){.real = (double)integer, .integer = integer, .is_whole = true};
}

Number number_of_real(double real);

static inline bool number_is_whole_within(Number number, int64_t min, int64_t max) {
    return number.is_whole && number.integer >= min && number.integer <= max;
}

/* Says what that test allows, for a message: "a whole number from 1 up". */
Quoted number_describe_range(int64_t min, int64_t max);

/* Reads a finite decimal number, such as "12", " -1.5 " or "1e6", and nothing else. */
bool number_parse(Bytes text, Number *number);

/* floor(text * multiplier / divisor) without rounding error, so that 29% of 100 is 29.
 * False unless the text is a number from 0 up and the result fits 63 bits. */
bool number_scale(Bytes text, uint64_t multiplier, uint64_t divisor, uint64_t *result);

typedef struct NumberText {
    char text[32];
} NumberText;

/* The shortest text that reads back as `real`: "0.1", "42", "1e-05", "Inf". */
NumberText number_format(double real);

/* Writes up to 20 decimal digits so that they end just before `end`, and returns the first. */
char *number_write_digits(uint64_t value, char *end);

/* An integer in decimal. The result points into `digits`. */
static inline Bytes number_integer_text(int64_t integer, NumberText *digits) {
    char *end = digits->text + sizeof digits->text;
    char *start = number_write_digits(integer < 0 ? -(uint64_t)integer : (uint64_t)integer, end);
    if (integer < 0)
        *--start = '-';
    return (Bytes){(const uint8_t *)start, (size_t)(end - start)};
}

/* Rounds the exact binary value to `digits` decimals, ties to even, as Python's round() does. */
double round_half_even(double real, int64_t digits);

/* The same, to a count of significant digits. `real` is from 0 up. */
double round_to_digits(double real, int count);

#endif
