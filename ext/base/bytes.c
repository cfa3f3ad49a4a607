#include "base/bytes.h"

#include <stdio.h>

static uint8_t ascii_lower(uint8_t c) {
    return c >= 'A' && c <= 'Z' ? (uint8_t)(c + ('a' - 'A')) : c;
}

static bool ascii_is_space(uint8_t c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

bool bytes_match(Bytes bytes, const char *word) {
    if (bytes.size != strlen(word))
        return false;
    for (size_t i = 0; i < bytes.size; i++)
        if (ascii_lower(bytes.data[i]) != ascii_lower((uint8_t)word[i]))
            return false;
    return true;
}

Bytes bytes_trim(Bytes bytes) {
    while (bytes.size > 0 && ascii_is_space(bytes.data[0]))
        bytes = bytes_after(bytes, 1);
    while (bytes.size > 0 && ascii_is_space(bytes.data[bytes.size - 1]))
        bytes.size--;
    return bytes;
}

size_t bytes_printable_size(Bytes bytes) {
    static const uint32_t smallest[] = {0, 0, 0xa0, 0x800, 0x10000};
    uint8_t lead = bytes.data[0];
    if (lead < 0x80)
        return lead >= ' ' && lead != 0x7f;
    size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc0 || lead > 0xf4 || size > bytes.size)
        return 0;
    uint32_t point = lead & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes.data[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (bytes.data[i] & 0x3fU);
    }
    bool is_surrogate = point >= 0xd800 && point <= 0xdfff;
    /* Line separators and bidirectional controls would rearrange the text around them. */
    bool is_layout = (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
    return point >= smallest[size] && point <= 0x10ffff && !is_surrogate && !is_layout ? size : 0;
}

Quoted bytes_quote(Bytes bytes) {
    Quoted quoted = {"'"};
    size_t used = 1;
    while (bytes.size > 0 && used + sizeof "\\xNN...'" <= sizeof quoted.text) {
        size_t size = bytes_printable_size(bytes);
        if (size > 0)
            memcpy(quoted.text + used, bytes.data, size);
        else
            snprintf(quoted.text + used, sizeof "\\xNN", "\\x%02x", bytes.data[0]);
        used += size > 0 ? size : 4;
        bytes = bytes_after(bytes, max_size(size, 1));
    }
    snprintf(quoted.text + used, sizeof "...'", "%s'", bytes.size > 0 ? "..." : "");
    return quoted;
}

int compare_naturally(const void *left, const void *right) {
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;
    for (; *a; a++, b++) {
        const size_t a_digits = strspn(a, "0123456789"), b_digits = strspn(b, "0123456789");
        if (a_digits > 0 && b_digits > 0 && a_digits != b_digits)
            return a_digits < b_digits ? -1 : 1;
        if (*a != *b)
            break;
    }
    return (uint8_t)*a - (uint8_t)*b;
}
