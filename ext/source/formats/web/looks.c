#include "source/formats/web/looks.h"

#include "source/formats/log.h"
#include "text/date.h"
#include "text/date_spelling.h"

#define LOOK(name) ((Looks)1 << LOOKS_##name)

/* Whether the word, in any letter case, is in a list that has a blank after each item. */
static bool is_among(Bytes word, const char *list) {
    for (const char *item = list; *item && word.size > 0; item = strchr(item, ' ') + 1) {
        size_t same = 0;
        while (same < word.size && item[same] != ' ' && (word.data[same] | ' ') == item[same])
            same++;
        if (same == word.size && item[same] == ' ')
            return true;
    }
    return false;
}

bool is_http_method(Bytes word) {
    return word.size >= 3 && word.size <= 9 &&
           is_among(word, "get post head put delete options patch connect trace purge ban pri "
                          "propfind proppatch mkcol copy move lock unlock report ");
}

static bool is_name_byte(uint8_t byte) {
    return scan_is_letter(byte) || scan_is_digit(byte) || byte == '-' || byte == '_' || byte == '.';
}

static Bytes leading_name(Bytes text) {
    size_t size = 0;
    while (size < text.size && is_name_byte(text.data[size]))
        size++;
    return scan_first(text, size);
}

bool begins_like_agent(Bytes text) {
    Bytes product = leading_name(text);
    Bytes rest = bytes_after(text, product.size);
    return product.size > 1 && scan_is_letter(text.data[0]) && !scan_is(product, "HTTP") &&
           scan_find(product, '.') == product.size && scan_take(&rest, "/") && rest.size > 0 &&
           scan_is_digit(rest.data[0]) &&
           (scan_find(product, '_') == product.size || product.data[1] >= 'a'); /* TCP_HIT/200 */
}

bool has_http_method(Bytes line) {
    for (size_t at = 0; at < line.size; at++) {
        Bytes word = leading_name(bytes_after(line, at));
        if (word.size > 1 && word.data[1] < 'a' && is_http_method(word))
            return true;
        at += word.size;
    }
    return false;
}

bool may_hold_request(Bytes line) {
    bool has_status = false;
    for (size_t at = 0; at < line.size && !has_status; at++) {
        Bytes word = leading_name(bytes_after(line, at));
        has_status = word.size == 3 && scan_count_digits(word) == 3;
        at += word.size;
    }
    return (has_status && scan_find(line, '/') < line.size) || has_http_method(line);
}

bool web_parse_size(Bytes text, int64_t *size) {
    if (scan_integer(text, size))
        return true;
    scan_take(&text, "+");
    uint64_t sum, group;
    size_t digits = scan_read_digits(text, &sum);
    text = bytes_after(text, digits);
    while (digits <= 12 && scan_begins(text, ",") &&
           scan_read_digits(bytes_after(text, 1), &group) == 3) {
        sum = sum * 1000 + group;
        digits += 3;
        text = bytes_after(text, 4);
    }
    if (scan_take(&text, "."))
        text = bytes_after(text, scan_count_digits(text));
    scan_take_blanks(&text);
    *size = (int64_t)sum;
    return digits > 0 && digits < SCAN_DIGITS_MAX && (text.size == 0 || is_among(text, "b bytes "));
}

bool web_parse_time(Bytes text, bool is_day_first, double *seconds) {
    uint8_t compact[] = "20240301T100000";
    if (text.size == sizeof compact - 2 && text.data[0] == '2' &&
        scan_count_digits(text) == text.size) {
        memcpy(compact, text.data, 8);
        memcpy(compact + 9, text.data + 8, 6);
        text = (Bytes){compact, sizeof compact - 1};
    }
    return log_parse_time(text, seconds) ||
           (date_parse_any(text, is_day_first, seconds) && *seconds >= 0);
}

static bool is_usual_status(int64_t code) {
    return code == 0 || code == 101 || (code >= 200 && code <= 207) ||
           (code >= 301 && code <= 308) || (code >= 400 && code <= 431) || code == 444 ||
           code == 451 || code == 460 || (code >= 494 && code <= 511) ||
           (code >= 520 && code <= 530);
}

static Looks looks_of_number(Bytes value, int64_t whole) {
    const double year_2001 = 1e9, year_2100 = 4.1e9;
    Looks looks = LOOK(NUMBER);
    if (scan_find(value, '.') == value.size)
        looks |= LOOK(COUNT);
    if (value.size == 1 && whole <= 1)
        looks |= LOOK(FLAG);
    if (looks_like(looks, LOOKS_COUNT) && (whole == 0 || (whole >= 100 && whole <= 599)))
        looks |= LOOK(STATUS) | (is_usual_status(whole) ? LOOK(USUAL_STATUS) : 0);
    double time;
    if ((double)whole >= year_2001 && web_parse_time(value, false, &time) && time >= year_2001 &&
        time < year_2100)
        looks |= LOOK(TIME) | LOOK(EPOCH);
    return looks;
}

/* Of a list of addresses, the first is judged. */
static bool is_address(Bytes value) {
    value = scan_take_cell(&value, ',');
    size_t dots = 0, colons = 0, letters = 0;
    for (size_t i = 0; i < value.size; i++) {
        uint8_t byte = value.data[i];
        bool is_hex_letter = (byte | ' ') >= 'a' && (byte | ' ') <= 'f';
        if (!is_hex_letter && !scan_is_digit(byte) && byte != '.' && byte != ':' && byte != '[' &&
            byte != ']')
            return scan_begins(value, "unix:");
        dots += byte == '.';
        colons += byte == ':';
        letters += is_hex_letter;
    }
    return (dots == 3 && letters == 0) || colons >= 7 || memmem(value.data, value.size, "::", 2);
}

/* A source file or a Java class has dots too, but ends otherwise or has capitals. */
static Looks looks_of_host(Bytes value) {
    Bytes name = leading_name(value);
    Bytes port = bytes_after(value, name.size);
    if (port.size > 0 && !(scan_take(&port, ":") && scan_count_digits(port) == port.size))
        return 0;
    if (scan_is(name, "localhost"))
        return LOOK(DOTTED) | LOOK(DOMAIN);
    Bytes ending = scan_take_last(&name, '.');
    if (name.size == 0 || ending.size < 2 || scan_leading_letters(ending).size < ending.size ||
        ending.data[0] < 'a' ||
        is_among(ending, "go py rb js ts cc rs cpp java php html htm css png jpg gif log txt "))
        return 0;
    bool is_usual =
        ending.size == 2 ||
        is_among(ending, "com net org edu gov mil int info biz dev app xyz cloud online "
                         "site shop store tech blog news example test invalid local "
                         "localhost localdomain internal lan home corp ");
    return LOOK(DOTTED) | (is_usual ? LOOK(DOMAIN) : 0);
}

static Looks looks_of_target(Bytes value) {
    if (value.data[0] == '/')
        return LOOK(TARGET);
    Bytes scheme = scan_leading_letters(value);
    Bytes host = scan_first(value, scan_find(value, '/'));
    bool is_url = scheme.size > 0 && scan_begins(bytes_after(value, scheme.size), "://");
    if (is_url || (host.size < value.size && looks_like(looks_of_host(host), LOOKS_DOMAIN)))
        return LOOK(TARGET) | LOOK(URL);
    const size_t equals = scan_find(value, '=');
    return value.data[0] == '?' ||
                   (equals > 0 && equals < value.size && scan_find(value, ' ') == value.size)
               ? LOOK(QUERY)
               : 0;
}

/* One of its words, which end at punctuation or before a capital, must be a cache's. */
static bool is_cache_status(Bytes value) {
    enum { STATUS_SIZE_MAX = 48 };
    if (value.size > STATUS_SIZE_MAX || scan_find_either(value, '/', '=') < value.size ||
        scan_find_either(value, '"', '[') < value.size)
        return false;
    if (scan_begins(value, "TCP_") || scan_begins(value, "NONE"))
        return true;
    for (size_t start = 0, end = 1; start < value.size; start = end++) {
        if (!scan_is_letter(value.data[start]))
            continue;
        while (end < value.size && scan_is_letter(value.data[end]) &&
               !(value.data[end] < 'a' && value.data[end - 1] >= 'a'))
            end++;
        if (is_among((Bytes){value.data + start, end - start},
                     "hit miss expired stale updating revalidated bypass pass pipe synth dynamic "
                     "hitmiss hitpass "))
            return true;
    }
    return false;
}

/* A header is known by the first item of its list. */
static Looks looks_of_header(Bytes value) {
    Bytes first = leading_name(value);
    Bytes rest = bytes_after(value, first.size);
    if (scan_is(first, "bytes"))
        return rest.size < 3 || !scan_holds(rest, "-") ? 0
               : scan_begins(rest, "=")                ? LOOK(RANGE)
                                                       : LOOK(CONTENT_RANGE);
    if (is_among(first, "public private max-age s-maxage no-cache no-store must-revalidate "
                        "immutable no-transform proxy-revalidate stale-while-revalidate "))
        return LOOK(CACHE_CONTROL);
    if (is_among(first, "gzip br deflate zstd identity compress "))
        return LOOK(ENCODINGS);
    if (is_among(first, "accept-encoding accept accept-language origin cookie user-agent "))
        return LOOK(VARY);
    if (scan_begins(rest, "=") && (scan_holds(rest, "ath=/") || scan_holds(rest, "HttpOnly")))
        return LOOK(SET_COOKIE);
    if (is_among(value, "true false yes no "))
        return LOOK(FLAG);
    return begins_like_agent(value) ? LOOK(AGENT) : 0;
}

static Looks looks_of_date(Bytes value) {
    double time;
    if (scan_find(value, ':') == 2 && date_parse_clock(value, &time))
        return LOOK(CLOCK);
    if (!date_parse_any(value, false, &time) && !date_parse_any(value, true, &time))
        return 0;
    return scan_find_either(value, ':', 'T') < value.size ? LOOK(TIME) : LOOK(DAY);
}

/* After the method: a target alone, or anything and a protocol. */
static bool is_rest_of_request(Bytes rest) {
    if (!scan_take(&rest, " "))
        return false;
    rest = bytes_trim(rest);
    Bytes last = scan_take_last(&rest, ' ');
    return rest.size == 0 ? scan_find(last, '/') < last.size : scan_begins(last, "HTTP/");
}

Looks looks_of(Bytes value) {
    if (scan_is_lacking(value))
        return 0;
    int64_t whole;
    if (web_parse_size(value, &whole))
        return LOOK(ANYTHING) | looks_of_number(value, whole);
    if (scan_count_digits(value) == value.size) /* nanoseconds since 1970 are too long for a size */
        return LOOK(ANYTHING) | (looks_of_number(value, INT64_MAX) & ~LOOK(COUNT));
    Bytes word = scan_leading_letters(value);
    if (is_http_method(word) && word.size == value.size)
        return LOOK(ANYTHING) | LOOK(METHOD);
    if (is_http_method(word) && word.data[1] < 'a' &&
        is_rest_of_request(bytes_after(value, word.size)))
        return LOOK(ANYTHING) | LOOK(REQUEST);
    Looks looks = looks_of_target(value);
    if (!looks_like(looks, LOOKS_TARGET))
        looks |= looks_of_header(value);
    if (looks == 0)
        looks = is_address(value) ? LOOK(ADDRESS) : looks_of_host(value);
    if (looks == 0)
        looks = looks_of_date(value);
    if (looks == 0 && is_cache_status(value))
        looks = LOOK(CACHE_STATUS);
    return LOOK(ANYTHING) | (looks ? looks : LOOK(UNKNOWN));
}
