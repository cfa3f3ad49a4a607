/* Cutting up a line quickly. Searches are inline and take 16 bytes at a time, since the distances
 * are too short to repay a call. They never read past the bytes that they are given. */
#ifndef LRUBLOOM_SOURCE_INPUT_SCAN_H
#define LRUBLOOM_SOURCE_INPUT_SCAN_H

#include "base/bytes.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* The compiler turns operations on these into the machine's vector instructions. */
typedef uint8_t Block16 __attribute__((vector_size(16), aligned(1), may_alias));
typedef int8_t Matches16 __attribute__((vector_size(16)));

ALWAYS_INLINE Block16 scan_load(Bytes text, size_t at) {
    return *(const Block16 *)(text.data + at);
}

/* A bit for each byte where a comparison of blocks held, the first byte's lowest. */
ALWAYS_INLINE unsigned scan_bits(Matches16 matches) {
#ifdef __SSE2__
    return (unsigned)_mm_movemask_epi8((__m128i)matches);
#elif defined __wasm_simd128__
    return (unsigned)__builtin_wasm_bitmask_i8x16(matches);
#else
    unsigned bits = 0;
    for (size_t half = 0; half < 2; half++) {
        uint64_t tops = load_le64((const uint8_t *)&matches + 8 * half) & 0x8080808080808080;
        bits |= (unsigned)(tops * 0x0002040810204081 >> 56) << 8 * half;
    }
    return bits;
#endif
}

/* The place of the first byte that is `a` or `b`, or else the size. */
ALWAYS_INLINE size_t scan_find_either(Bytes text, uint8_t a, uint8_t b) {
    size_t at = 0;
    for (; at + sizeof(Block16) <= text.size; at += sizeof(Block16)) {
        Block16 block = scan_load(text, at);
        unsigned found = scan_bits((block == a) | (block == b));
        if (found)
            return at + (size_t)__builtin_ctz(found);
    }
    while (at < text.size && text.data[at] != a && text.data[at] != b)
        at++;
    return at;
}

ALWAYS_INLINE bool scan_is_digit(uint8_t byte) {
    return byte >= '0' && byte <= '9';
}

ALWAYS_INLINE bool scan_is_letter(uint8_t byte) {
    return (byte | ' ') >= 'a' && (byte | ' ') <= 'z';
}

ALWAYS_INLINE bool scan_holds(Bytes text, const char *part) {
    return text.size > 0 && memmem(text.data, text.size, part, strlen(part)) != NULL;
}

/* How many digits it begins with. */
ALWAYS_INLINE size_t scan_count_digits(Bytes text) {
    size_t at = 0;
    for (; at + sizeof(Block16) <= text.size; at += sizeof(Block16)) {
        unsigned others = scan_bits(scan_load(text, at) - '0' > 9);
        if (others)
            return at + (size_t)__builtin_ctz(others);
    }
    while (at < text.size && scan_is_digit(text.data[at]))
        at++;
    return at;
}

/* Whether the two begin with the same `count` bytes, which `b` must have. */
ALWAYS_INLINE bool scan_begin_alike(Bytes a, Bytes b, size_t count) {
    size_t at = 0;
    for (size_t size = min_size(a.size, b.size); at + sizeof(Block16) <= size;
         at += sizeof(Block16)) {
        unsigned differences = scan_bits(scan_load(a, at) != scan_load(b, at));
        if (count <= at + sizeof(Block16))
            return (differences & ((1U << (count - at)) - 1)) == 0;
        if (differences)
            return false;
    }
    return count <= a.size && memcmp(a.data + at, b.data + at, count - at) == 0;
}

ALWAYS_INLINE size_t scan_find(Bytes text, uint8_t byte) {
    return scan_find_either(text, byte, byte);
}

/* The first `count` bytes, which must exist. */
ALWAYS_INLINE Bytes scan_first(Bytes text, size_t count) {
    return (Bytes){text.data, count};
}

static inline Bytes scan_leading_letters(Bytes text) {
    size_t size = 0;
    while (size < text.size && scan_is_letter(text.data[size]))
        size++;
    return scan_first(text, size);
}

ALWAYS_INLINE bool scan_begins(Bytes text, const char *start) {
    return text.size >= strlen(start) && memcmp(text.data, start, strlen(start)) == 0;
}

ALWAYS_INLINE bool scan_ends(Bytes text, const char *end) {
    return text.size >= strlen(end) && scan_begins(bytes_after(text, text.size - strlen(end)), end);
}

static inline bool scan_ends_in_any_case(Bytes text, const char *ending) {
    size_t size = strlen(ending);
    return text.size >= size && bytes_match(bytes_after(text, text.size - size), ending);
}

ALWAYS_INLINE bool scan_is(Bytes text, const char *word) {
    return text.size == strlen(word) && scan_begins(text, word);
}

/* Logs write a dash for what they do not know. */
ALWAYS_INLINE bool scan_is_lacking(Bytes text) {
    return text.size == 0 || scan_is(text, "-");
}

/* Each of these takes something off the front of `rest`. */

ALWAYS_INLINE bool scan_take(Bytes *rest, const char *start) {
    bool found = scan_begins(*rest, start);
    if (found)
        *rest = bytes_after(*rest, strlen(start));
    return found;
}

ALWAYS_INLINE void scan_take_blanks(Bytes *rest) {
    while (rest->size > 0 && rest->data[0] == ' ')
        *rest = bytes_after(*rest, 1);
}

/* All up to a separator, which is dropped, or else all that there is. */
ALWAYS_INLINE Bytes scan_take_cell(Bytes *rest, uint8_t separator) {
    Bytes cell = scan_first(*rest, scan_find(*rest, separator));
    *rest = bytes_after(*rest, cell.size + (cell.size < rest->size));
    return cell;
}

/* The same, where any run of blanks separates. */
ALWAYS_INLINE Bytes scan_take_word(Bytes *rest) {
    Bytes word = scan_take_cell(rest, ' ');
    scan_take_blanks(rest);
    return word;
}

/* Takes all after the last separator off the end of `rest`, and the separator too. */
ALWAYS_INLINE Bytes scan_take_last(Bytes *rest, uint8_t separator) {
    size_t start = rest->size;
    while (start > 0 && rest->data[start - 1] != separator)
        start--;
    Bytes cell = bytes_after(*rest, start);
    rest->size = start - (start > 0);
    return cell;
}

/* How many digits it begins with. Up to SCAN_DIGITS_MAX of them give their true `value`. */
enum { SCAN_DIGITS_MAX = 19 };
static inline size_t scan_read_digits(Bytes text, uint64_t *value) {
    size_t count = 0;
    uint64_t sum = 0;
    for (; count < text.size && text.data[count] >= '0' && text.data[count] <= '9'; count++)
        sum = sum * 10 + (uint64_t)(text.data[count] - '0');
    *value = sum;
    return count;
}

/* Whether the text is digits alone, and no more of them than 63 bits surely hold. */
ALWAYS_INLINE bool scan_integer(Bytes text, int64_t *integer) {
    uint64_t value;
    size_t digits = scan_read_digits(text, &value);
    *integer = (int64_t)value;
    return digits == text.size && digits > 0 && digits < SCAN_DIGITS_MAX;
}

/* The value of eight digits, the first in the low byte, or else -1. Neighbours are added in pairs,
 * then in fours, then all. */
ALWAYS_INLINE int64_t scan_eight_digits(uint64_t word) {
    const uint64_t each_byte = UINT64_MAX / 0xff;
    word -= each_byte * '0';
    if ((word | (word + each_byte * (0x7f - 9))) & each_byte * 0x80)
        return -1;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    return (int64_t)((word * 10000 + (word >> 32)) & 0xffffffff);
}

/* Whether the text is seconds since 1970 with a fraction, as in 1709287200.250. */
ALWAYS_INLINE bool scan_timestamp(Bytes text, double *seconds) {
    static const double scales[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
    int64_t whole = text.size > 8 ? scan_eight_digits(load_le64(text.data)) : -1;
    size_t point = whole < 0 ? 0 : 8;
    for (whole += whole < 0; point < text.size && point < 10 && scan_is_digit(text.data[point]);
         point++)
        whole = whole * 10 + (text.data[point] - '0');
    if (point == 0 || point == text.size || text.data[point] != '.')
        return false;
    Bytes decimals = bytes_after(text, point + 1);
    int64_t fraction;
    if (decimals.size >= COUNT_OF(scales) || !scan_integer(decimals, &fraction))
        return false;
    *seconds = (double)whole + (double)fraction / scales[decimals.size];
    return true;
}

/* Whether an odd number of backslashes stands just before this place. */
ALWAYS_INLINE bool scan_is_escaped(Bytes text, size_t at) {
    size_t start = at;
    while (start > 0 && text.data[start - 1] == '\\')
        start--;
    return (at - start) % 2 == 1;
}

/* The place of the first quote that no backslash escapes, or else the size. `text` begins just
 * inside an opening quote. */
ALWAYS_INLINE size_t scan_closing_quote(Bytes text) {
    size_t at = scan_find(text, '"');
    while (at < text.size && scan_is_escaped(text, at))
        at += 1 + scan_find(bytes_after(text, at + 1), '"');
    return at;
}

/* The text without its quotes, if it has one at each end. */
ALWAYS_INLINE Bytes scan_unquote(Bytes text) {
    bool is_quoted = text.size >= 2 && text.data[0] == '"' && text.data[text.size - 1] == '"';
    return is_quoted ? (Bytes){text.data + 1, text.size - 2} : text;
}

/* Takes one field of a line, and the separator after it. A blank stands for any run of blanks.
 *
 * A field that begins with a quote runs to the first unescaped quote that the separator or the end
 * of the line follows, so it may hold the separator, and quotes that its writer failed to escape.
 * It is given without its own quotes, and with its escapes as written. If it is never closed, it is
 * the whole rest of the line. */
ALWAYS_INLINE Bytes scan_take_field(Bytes *rest, uint8_t separator) {
    bool is_quoted = scan_begins(*rest, "\"");
    size_t end = is_quoted ? 1 : scan_find(*rest, separator);
    for (bool is_open = is_quoted; is_open && end < rest->size;) {
        end = min_size(end + scan_closing_quote(bytes_after(*rest, end)) + 1, rest->size);
        is_open = end < rest->size && rest->data[end] != separator;
    }
    Bytes field = is_quoted ? scan_unquote(scan_first(*rest, end)) : scan_first(*rest, end);
    *rest = bytes_after(*rest, end + (end < rest->size));
    if (separator == ' ')
        scan_take_blanks(rest);
    return field;
}

/* Which of `candidates`, such as ",;\t", cuts the line into the most fields. The earlier wins a
 * tie, so the first is given for a line that has none of them. */
static inline uint8_t scan_separator(Bytes line, const char *candidates) {
    uint8_t best = (uint8_t)*candidates;
    for (size_t most = 0; *candidates; candidates++) {
        size_t count = 0;
        for (Bytes rest = line; rest.size > 0; count++)
            scan_take_field(&rest, (uint8_t)*candidates);
        best = count > most ? (uint8_t)*candidates : best;
        most = max_size(count, most);
    }
    return best;
}

/* What a spreadsheet may save a CSV file with. A bar separates only where a header shows it. */
#define CSV_SEPARATORS ",;\t"
#define HEADER_SEPARATORS CSV_SEPARATORS "|"

#endif
