#include "source/input/json_shape.h"

#include "source/input/scan.h"

enum { NUMBER_SIZE_MAX = 40 };

/* The place of the first quote, backslash or control character, or else the size. */
ALWAYS_INLINE size_t find_special(Bytes text, size_t at) {
    for (; at + sizeof(Block16) <= text.size; at += sizeof(Block16)) {
        Block16 block = scan_load(text, at);
        unsigned found = scan_bits((block == '"') | (block == '\\') | (block < ' '));
        if (found)
            return at + (size_t)__builtin_ctz(found);
    }
    while (at < text.size && text.data[at] != '"' && text.data[at] != '\\' && text.data[at] >= ' ')
        at++;
    return at;
}

/* The size of a string's text. If it is valid, a quote follows. */
ALWAYS_INLINE size_t measure_string(Bytes rest, bool *has_escape) {
    size_t size = find_special(rest, 0);
    while (size + 1 < rest.size && rest.data[size] == '\\') {
        *has_escape = true;
        size = find_special(rest, size + 2);
    }
    return size;
}

/* The size of a decimal with no exponent, or 0. */
ALWAYS_INLINE size_t measure_number(Bytes rest) {
    size_t start = scan_begins(rest, "-");
    size_t size = start + scan_count_digits(bytes_after(rest, start));
    if (size == start || (rest.data[start] == '0' && size > start + 1))
        return 0;
    if (size < rest.size && rest.data[size] == '.') {
        size_t decimals = scan_count_digits(bytes_after(rest, size + 1));
        size += decimals > 0 ? 1 + decimals : 0;
    }
    return size <= NUMBER_SIZE_MAX ? size : 0;
}

void json_shape_learn(JsonShape *shape, Bytes line, const size_t *starts, size_t count) {
    uint8_t *end = shape->text;
    size_t copied = 0;
    shape->size = 0;
    for (size_t i = 0; i < count; i++) {
        end = mempcpy(end, line.data + copied, starts[i] - copied);
        shape->gaps[i] = (uint16_t)(end - shape->text);
        Bytes rest = bytes_after(line, starts[i]);
        bool has_escape;
        size_t size = end[-1] == '"' ? measure_string(rest, &has_escape) : measure_number(rest);
        if (end[-1] != '"' && (size == 0 || (rest.data[size] | ' ') == 'e'))
            return;
        copied = starts[i] + size;
    }
    end = mempcpy(end, line.data + copied, line.size - copied);
    shape->size = (size_t)(end - shape->text);
    shape->gap_count = count;
}

bool json_shape_match(const JsonShape *shape, Bytes line, Bytes *values, uint64_t *escaped) {
    Bytes rest = line;
    Bytes text = {shape->text, shape->size};
    size_t matched = 0;
    *escaped = 0;
    for (size_t i = 0; i < shape->gap_count && text.size > 0; i++) {
        size_t fixed_size = shape->gaps[i] - matched;
        if (!scan_begin_alike(rest, bytes_after(text, matched), fixed_size))
            return false;
        rest = bytes_after(rest, fixed_size);
        matched += fixed_size;
        bool is_string = text.data[matched - 1] == '"';
        bool has_escape = false;
        size_t size = is_string ? measure_string(rest, &has_escape) : measure_number(rest);
        if (size == 0 && !is_string)
            return false;
        *escaped |= (uint64_t)has_escape << i;
        values[i] = scan_first(rest, size);
        rest = bytes_after(rest, size);
    }
    return text.size > 0 && bytes_equal(rest, bytes_after(text, matched));
}
