#include "source/formats/web/cutting.h"

#include "source/formats/web/looks.h"
#include "source/input/text.h"
#include "text/date_spelling.h"

static size_t find_separator(Bytes text, size_t from, uint8_t separator) {
    return from + scan_find_either(bytes_after(text, from), separator,
                                   separator == ' ' ? '\t' : separator);
}

/* Whether a field may end here. Blanks may pad it before any other separator. */
static bool is_boundary(Bytes text, size_t at, uint8_t separator) {
    while (separator != ' ' && at < text.size && text.data[at] == ' ')
        at++;
    return at == text.size || text.data[at] == separator ||
           (separator == ' ' && text.data[at] == '\t');
}

static uint8_t closer_of(uint8_t opener) {
    static const char openers[] = "\"'[({<", closers[] = "\"'])}>";
    const char *found = memchr(openers, opener, sizeof openers - 1);
    return found ? (uint8_t)closers[found - openers] : 0;
}

/* The size of "name=" or "name:", or 0. A URL's scheme, an IPv6 address and a host with its port
 * are no labels. */
static size_t measure_label(Bytes text, bool may_end_in_blank) {
    size_t size = 0;
    bool has_dot = false;
    for (; size < text.size; size++) {
        uint8_t byte = text.data[size];
        if (!scan_is_letter(byte) && byte != '_' &&
            (size == 0 || (!scan_is_digit(byte) && byte != '-' && byte != '.')))
            break;
        has_dot |= byte == '.';
    }
    Bytes name = scan_first(text, size), rest = bytes_after(text, size);
    if (size == 0 || scan_begins(rest, "="))
        return size + (size > 0);
    double time;
    if (may_end_in_blank && scan_begins(rest, " "))
        return is_http_method(name) || date_measure(text, false, &time) ? 0 : size + 1;
    bool is_label =
        scan_take(&rest, ":") && !scan_begins(rest, "//") && !has_dot &&
        !scan_is(name, "localhost") && !scan_is(name, "unix") && !scan_begins(name, "TCP_") &&
        !looks_like(looks_of(scan_first(text, scan_find_either(text, ' ', '\t'))), LOOKS_ADDRESS);
    return is_label ? size + 1 : 0;
}

/* Whether a quote that ends here is an unescaped one in a URL, as in "GET /a" b HTTP/1.0". */
static bool is_within_request(Bytes text, size_t end) {
    Bytes rest = bytes_after(text, end);
    rest.size = scan_find(rest, '"');
    return scan_begins(text, "\"GET ") && end + rest.size < text.size &&
           !scan_holds(scan_first(text, end), " HTTP/") &&
           scan_begins(scan_take_last(&rest, ' '), "HTTP/");
}

/* Up to the first closing mark that a separator follows. An unclosed quote takes the whole rest of
 * the line, which has been cut off. */
static size_t measure_enclosed(Bytes text, uint8_t separator) {
    uint8_t closer = text.size > 0 ? closer_of(text.data[0]) : 0;
    for (size_t end = 1; closer && end < text.size;) {
        end += scan_find(bytes_after(text, end), closer) + 1;
        if (end > text.size)
            break;
        if (closer == ']' && separator == ' ' && scan_begins(bytes_after(text, end), ", "))
            return end + 1;
        if (closer != '"' && closer != '\'' && !is_boundary(text, end, separator))
            return 0; /* [::1]:80 */
        if (is_boundary(text, end, separator) && !scan_is_escaped(text, end - 1) &&
            !is_within_request(text, end))
            return end;
    }
    return closer == '"' ? text.size : 0;
}

/* With the day or the month first. */
static size_t measure_date(Bytes text) {
    double time;
    return max_size(date_measure(text, false, &time), date_measure(text, true, &time));
}

static size_t measure_request(Bytes text) {
    Bytes rest = text;
    if (!is_http_method(scan_take_word(&rest)))
        return 0;
    scan_take_word(&rest);
    return scan_begins(rest, "HTTP/") ? find_separator(text, text.size - rest.size, ' ') : 0;
}

/* An agent goes on over its comments in brackets, and over words that could be nothing else. */
static size_t measure_agent(Bytes text, uint8_t separator) {
    for (size_t end = 0;;) {
        size_t next = find_separator(text, end, separator);
        Bytes word = {text.data + end, next - end};
        size_t opening = end + scan_find(word, '(');
        if (opening < next) {
            size_t closing = opening + scan_find(bytes_after(text, opening), ')');
            if (closing < text.size) {
                end = closing;
                continue;
            }
        }
        if (separator != ' ' || next == text.size || text.data[next] != ' ')
            return next;
        word = bytes_after(text, next + 1);
        word.size = find_separator(word, 0, ' ');
        if (!scan_begins(word, "(") && !scan_is(word, "like") && !scan_is(word, "Gecko") &&
            !scan_is(word, "Mobile") && !begins_like_agent(word))
            return next;
        end = next + 1;
    }
}

/* An address with its port, a status, a time or a dash, and not the start of a logger's message. */
static bool may_be_of_upstream(Bytes word) {
    return word.size > 0 && scan_find(word, '=') == word.size &&
           (!scan_is_letter(word.data[0]) || scan_find(word, ':') + 1 < word.size);
}

size_t field_measure(Bytes text, uint8_t separator) {
    size_t start = measure_label(text, false);
    while (separator != ' ' && start < text.size && text.data[start] == ' ')
        start++;
    Bytes value = bytes_after(text, start);
    size_t size = measure_enclosed(value, separator);
    if (size == 0 && value.size > 0 && (separator == ' ' || scan_is_letter(value.data[0]))) {
        size = measure_date(value);
        size = is_boundary(value, size, separator) ? size : 0;
    }
    if (size == 0 && separator == ' ')
        size = measure_request(value);
    if (size == 0 && begins_like_agent(value))
        size = measure_agent(value, separator);
    if (size > 0)
        return start + size;

    /* A list has "a, b", and nginx's of upstreams may also have "a : b". */
    size = find_separator(text, start, separator);
    while (separator == ' ' && size > 0 && size < text.size && text.data[size] == ' ') {
        Bytes next = bytes_after(text, size);
        bool has_colon = scan_take(&next, " : ") && may_be_of_upstream(scan_take_word(&next));
        if (text.data[size - 1] != ',' && !has_colon)
            break;
        size = find_separator(text, size + (has_colon ? 3 : 1), separator);
    }
    return size;
}

/* A header's value such as max-age=60 or bytes=0-99 only seems to have a label. */
static Bytes without_label(Bytes text, bool may_end_in_blank) {
    const Looks headers = 1U << LOOKS_CACHE_CONTROL | 1U << LOOKS_RANGE | 1U << LOOKS_SET_COOKIE;
    size_t size = measure_label(text, may_end_in_blank);
    if (size == 0 || (size == text.size && scan_ends(text, ":")) || (looks_of(text) & headers))
        return text;
    text = bytes_after(text, size);
    scan_take_blanks(&text);
    return text;
}

static CutField peel(Bytes whole) {
    Bytes unlabelled = without_label(whole, false);
    Bytes unquoted = unlabelled, value = unlabelled;
    uint8_t closer = unlabelled.size >= 2 ? closer_of(unlabelled.data[0]) : 0;
    if (closer && closer == unlabelled.data[unlabelled.size - 1]) {
        value = unquoted = (Bytes){unlabelled.data + 1, unlabelled.size - 2};
        if (unlabelled.size == whole.size)
            value = without_label(unquoted, closer == ']');
    }
    return (CutField){{whole, unlabelled, unquoted, value}};
}

/* Squid and its imitators write the cache status and the HTTP status as one: TCP_MISS/200. */
static size_t measure_result(Bytes field) {
    size_t size = 0;
    while (size < field.size &&
           (field.data[size] == '_' || (field.data[size] >= 'A' && field.data[size] <= 'Z')))
        size++;
    Bytes rest = bytes_after(field, size);
    return scan_take(&rest, "/") && rest.size == 3 && scan_count_digits(rest) == 3 ? size : 0;
}

size_t fields_cut(Bytes line, uint8_t separator, CutField *fields, size_t capacity) {
    size_t count = 0;
    for (Bytes rest = line; count + 2 <= capacity;) {
        while (rest.size > 0 && (rest.data[0] == ' ' || (separator == ' ' && rest.data[0] == '\t')))
            rest = bytes_after(rest, 1);
        size_t size = field_measure(rest, separator);
        Bytes field = text_trim(scan_first(rest, size));
        size_t result_size = measure_result(field);
        if (result_size > 0) {
            fields[count++] = peel(scan_first(field, result_size));
            field = bytes_after(field, result_size + 1);
        }
        fields[count++] = peel(field);
        size = find_separator(rest, size, separator);
        if (size == rest.size)
            return count;
        rest = bytes_after(rest, size + 1);
    }
    return 0;
}

/* The brackets, quotes and labels before a word's value, as in: request{path='/a' */
static size_t measure_opening(Bytes text) {
    size_t size = 0;
    for (size_t step = 1; step > 0; size += step) {
        const Bytes rest = bytes_after(text, size);
        const size_t letters = scan_leading_letters(rest).size;
        const bool opens =
            letters < rest.size && byte_is_among(rest.data[letters], letters > 0 ? "{" : "[({<\"'");
        step = opens ? letters + 1 : measure_label(rest, false);
        if (step == rest.size || rest.data[step] == ' ' || rest.data[step] == '\t')
            break;
    }
    return size;
}

/* The word that the text begins with. A date, a request, an agent or a quotation is one word. */
static CutField take_word(Bytes text) {
    const size_t start = measure_opening(text);
    const Bytes rest = bytes_after(text, start);
    size_t least = measure_date(rest);
    if (start > 0 && text.data[start - 1] == '"')
        least = scan_closing_quote(rest);
    else if (least == 0)
        least = begins_like_agent(rest) ? measure_agent(rest, ' ') : measure_request(rest);
    const Bytes opened = scan_first(rest, find_separator(rest, least, ' '));
    Bytes value = opened;
    while (value.size > 1 && byte_is_among(value.data[value.size - 1], "])}>\"',;:"))
        value.size--;
    return (CutField){{scan_first(text, start + opened.size), opened, opened, value}};
}

size_t fields_cut_words(Bytes line, CutField *fields, size_t capacity) {
    size_t count = 0;
    for (Bytes rest = bytes_trim(line); rest.size > 0; count++) {
        if (count + 2 > capacity)
            return 0;
        fields[count] = take_word(rest);
        rest = bytes_trim(bytes_after(rest, fields[count].layers[LAYER_WHOLE].size));
    }
    return count;
}
