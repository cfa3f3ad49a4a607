/* A value may hold the text that follows it, as a URL may hold a bar. So each value is first taken
 * as short as it can be, and is lengthened if it, or one after it, then has the wrong shape. */
#include "source/formats/web/match.h"

#include "source/formats/web/cutting.h"
#include "source/formats/web/looks.h"

enum {
    EFFORT_MAX = 2000, /* for one line, in places to cut it and in blocks of bytes searched */
    EFFORT_BLOCK = 1024,
    NO_FIT = -1,
};

typedef enum Freedom {
    FIT_PLAINLY,   /* only a target or a request may be lengthened */
    FIT_STRETCHED, /* any value may be */
    FIT_LOOSELY,   /* and only the needed variables count, and a request may be malformed */
} Freedom;

static bool is_blank(uint8_t byte) {
    return byte == ' ' || byte == '\t';
}

/* The size of the padded text at the start of `rest`, or NO_FIT. */
static ptrdiff_t measure_padded(Bytes fixed, Bytes rest) {
    size_t at = 0;
    while (fixed.size > 0) {
        if (scan_begins(fixed, "  ")) {
            scan_take_blanks(&fixed);
            while (at < rest.size && is_blank(rest.data[at]))
                at++;
        } else if (at < rest.size && rest.data[at++] == fixed.data[0]) {
            fixed = bytes_after(fixed, 1);
        } else {
            return NO_FIT;
        }
    }
    return (ptrdiff_t)at;
}

/* The size of the variable's fixed text at the start of `rest`, or NO_FIT. */
ALWAYS_INLINE ptrdiff_t measure_after(const Variable *variable, Bytes rest) {
    Bytes after = variable->after;
    if (variable->is_padded)
        return rest.size > 0 ? measure_padded(after, rest) : NO_FIT;
    if (rest.size < after.size)
        return NO_FIT;
    for (size_t i = 0; i < after.size; i++)
        if (rest.data[i] != after.data[i])
            return NO_FIT;
    return (ptrdiff_t)after.size;
}

/* Whether the line may end with this value, though more should follow. A target that nothing
 * closes may have been cut. */
static bool may_end_line(const Pattern *pattern, size_t index, Bytes rest) {
    const Variable *variable = &pattern->variables[index];
    if (index + 1 >= pattern->count || index + 1 < pattern->needed_count)
        return false;
    if (index + 1 > pattern->needed_count)
        return rest.size <= !variable->is_bare;
    if (!variable->is_bare)
        return rest.size == 1;
    return rest.size == 0 && (variable->part != WEB_TARGET || variable[1].part == WEB_QUERY);
}

static bool is_list_of_numbers(Bytes text) {
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        bool joins = i > 0 && (byte == ' ' ? text.data[i - 1] == ',' || text.data[i - 1] == ':' ||
                                                 scan_begins(bytes_after(text, i), " : ")
                                           : byte == ':' && text.data[i - 1] == ' ');
        if (!scan_is_digit(byte) && byte != '.' && byte != '-' && byte != ',' && byte != '+' &&
            !joins)
            return false;
    }
    return true;
}

ALWAYS_INLINE bool is_whole_request(Bytes text) {
    enum { USUAL_PROTOCOL_SIZE = sizeof " HTTP/1.1" - 1 };
    if (text.size > USUAL_PROTOCOL_SIZE &&
        scan_begins(bytes_after(text, text.size - USUAL_PROTOCOL_SIZE), " HTTP/"))
        return true;
    if (!scan_begins(text, "GET ") && !scan_begins(text, "HEAD "))
        return !scan_is(text, "GET") && !scan_is(text, "HEAD");
    return scan_begins(scan_take_last(&text, ' '), "HTTP/");
}

ALWAYS_INLINE bool has_blank(Bytes text) {
    return scan_find(text, ' ') < text.size;
}

ALWAYS_INLINE bool has_shape(Match *match, size_t index, Bytes value, Freedom freedom) {
    const Pattern *pattern = match->pattern;
    const Variable *variable = &pattern->variables[index];
    int64_t number;
    switch (variable->part) {
    case WEB_NOTHING: return !variable->is_number || is_list_of_numbers(value);
    case WEB_STATUS:
        return web_is_status(value) || scan_is(value, "0") || scan_is(value, "-1") ||
               (value.size == 0 && variable->stop != ' ');
    case WEB_SIZE:
        return web_is_size(value) || (value.size == 0 && variable->stop != ' ') ||
               (web_parse_size(value, &number) &&
                !(variable->stop == ',' && variable->is_bare && value.data[-1] != '"') &&
                (scan_find(value, '.') == value.size || number > 9));
    case WEB_TIME:
        return index + 1 != pattern->layout.columns[WEB_TIME] ||
               web_read_time(match->time, value, pattern->layout.is_day_first);
    case WEB_HOST:
    case WEB_METHOD: return !has_blank(value);
    case WEB_CACHE_STATUS: return value.size < 2 || !scan_is_digit(value.data[0]);
    case WEB_REQUEST: /* in quotes, it need not have a protocol to be whole */
        return freedom == FIT_LOOSELY || is_whole_request(value) ||
               (!variable->is_bare && scan_find(value, '"') == value.size);
    case WEB_TARGET:
        return pattern->layout.columns[WEB_STATUS] || scan_find(value, '/') < value.size;
    default: return true;
    }
}

/* Whether a value that was lengthened has swallowed what is plainly another field. */
static bool is_overgrown(const Variable *variable, Bytes value) {
    if (variable->part == WEB_REQUEST)
        return scan_holds(value, "HTTP/1.1\" ") || scan_holds(value, "HTTP/1.0\" ") ||
               scan_holds(value, "HTTP/2.0\" ") || scan_holds(value, "\" \"");
    if (variable->stop != ' ' || !has_blank(value))
        return false;
    return scan_begins(value, "- ") || scan_ends(value, " -") ||
           (variable->part == WEB_CLIENT && scan_find(value, ',') == value.size);
}

/* Where the value that begins the text could first end. */
ALWAYS_INLINE size_t find_first_end(const Match *match, const Variable *variable, Bytes text) {
    size_t known = match->time->size;
    if (variable->part == WEB_TIME && known > 0 && known < text.size &&
        text.data[known] == variable->stop &&
        scan_begin_alike(text, web_time_text(match->time), known))
        return known;
    size_t size = scan_find(text, variable->stop);
    if (!variable->is_bare || size == 0 || size == text.size)
        return size;
    uint8_t last = text.data[size - 1];
    bool may_go_on = variable->is_wordy || text.data[0] == '"' || last == ',' ||
                     (size + 1 < text.size && text.data[size + 1] == ':');
    if (may_go_on && variable->part == WEB_TIME && known > size && known < text.size &&
        text.data[known] == variable->stop &&
        web_read_time(match->time, scan_first(text, known), match->pattern->layout.is_day_first))
        return known; /* a later date of the same size, which is quicker to parse than to measure */
    if (!may_go_on || (variable->part == WEB_TARGET && text.data[0] != '"'))
        return size;
    size = field_measure(text, variable->stop);
    return size + scan_find(bytes_after(text, size), variable->stop);
}

ALWAYS_INLINE Bytes value_within(const Variable *variable, Bytes text) {
    if (!variable->is_bare || text.size == 0)
        return text;
    if (variable->stop != ' ')
        text = text_trim(text);
    return scan_unquote(text);
}

/* Tries to end value `index`, which begins the text, after `size` bytes. If it fits, the match
 * moves on past it. */
ALWAYS_INLINE bool try_end(Match *match, size_t index, Bytes text, size_t size, Freedom freedom) {
    const Pattern *pattern = match->pattern;
    const Variable *variable = &pattern->variables[index];
    Bytes rest = bytes_after(text, size);
    ptrdiff_t after_size = measure_after(variable, rest);
    bool ends_early = false;
    if (after_size == NO_FIT) {
        ends_early = freedom == FIT_LOOSELY && index + 1 == pattern->needed_count
                         ? rest.size > 0 || (variable->is_bare && variable->part != WEB_TARGET)
                         : may_end_line(pattern, index, rest);
        if (!ends_early)
            return false;
    } else if (index + 1 == pattern->count && pattern->must_end && freedom != FIT_LOOSELY &&
               (size_t)after_size < rest.size) {
        return false;
    }
    Bytes value = value_within(variable, scan_first(text, size));
    if ((variable->stop == '"' && scan_is_escaped(text, size)) ||
        !has_shape(match, index, value, freedom))
        return false;
    match->values[index] = value;
    match->count = index + 1;
    match->rest = ends_early ? (Bytes){0} : bytes_after(rest, (size_t)after_size);
    return true;
}

ALWAYS_INLINE bool begin(Match *match, const Pattern *pattern, Bytes line) {
    match->pattern = pattern;
    match->count = 0;
    Bytes before = pattern->before;
    if (before.size > 0 && !scan_begin_alike(line, before, before.size))
        return false;
    match->rest = bytes_after(line, before.size);
    return true;
}

/* Forgets the values that an earlier line left, and tidies a target made of several variables. */
ALWAYS_INLINE bool finish(Match *match) {
    const Pattern *pattern = match->pattern;
    for (size_t i = match->count; i < pattern->useful_count; i++)
        match->values[i] = (Bytes){0};
    size_t column = pattern->layout.columns[WEB_TARGET];
    if (column > 0) {
        Bytes *target = &match->values[column - 1];
        if (pattern->variables[column - 1].has_preamble)
            *target = bytes_after(*target, scan_find(*target, '/'));
        if (pattern->variables[column - 1].adds_dash && scan_ends(*target, "-") &&
            scan_find(*target, '?') == target->size)
            target->size--;
    }
    return true;
}

/* Most logs begin in the Common Log Format, so its usual line gets a short cut as far as the size:
 * no user, the time of the line before, and a request without quotes. */
ALWAYS_INLINE void take_common_start(Match *match) {
    Bytes rest = match->rest, *values = match->values;
    const size_t time_size = match->time->size;
    values[0] = scan_first(rest, scan_find_either(rest, ' ', '"'));
    rest = bytes_after(rest, values[0].size);
    values[1] = values[2] = (Bytes){rest.data + 1, 1};
    if (!scan_take(&rest, " - - [") || time_size == 0 ||
        !scan_begin_alike(rest, web_time_text(match->time), time_size))
        return;
    values[3] = scan_first(rest, time_size);
    rest = bytes_after(rest, time_size);
    if (!scan_take(&rest, "] \""))
        return;
    values[4] = scan_first(rest, scan_find_either(rest, '"', '\\'));
    rest = bytes_after(rest, values[4].size);
    if (!scan_take(&rest, "\" ") || rest.size < 4 || rest.data[3] != ' ' ||
        !web_is_status(values[5] = scan_first(rest, 3)))
        return;
    match->count = 6;
    match->rest = bytes_after(rest, 4);
}

/* Nearly every line fits with each value at its first end, which needs no going back. */
ALWAYS_INLINE bool match_at_once(Match *match, const Pattern *pattern, Bytes line) {
    if (!begin(match, pattern, line))
        return false;
    if (pattern->begins_as_common)
        take_common_start(match);
    for (size_t i = match->count; i < pattern->useful_count && match->rest.data; i++) {
        Bytes text = match->rest;
        if (!try_end(match, i, text, find_first_end(match, &pattern->variables[i], text),
                     FIT_PLAINLY))
            return false;
    }
    return finish(match);
}

/* Whether to try a value that is longer than the first `size` bytes of the text. */
static bool may_grow(const Variable *variable, Bytes text, size_t size, Freedom freedom) {
    enum { NUMERAL_SIZE_MAX = 64 };
    WebPart part = variable->part;
    if (size == text.size || (part >= WEB_STATUS && part <= WEB_DAY && size > NUMERAL_SIZE_MAX))
        return false;
    if (freedom != FIT_PLAINLY ||
        ((part == WEB_REQUEST || part == WEB_TARGET) && variable->stop != ' '))
        return true;
    return !variable->is_bare && (measure_after(variable, bytes_after(text, size)) == NO_FIT ||
                                  scan_is_escaped(text, size));
}

static bool search(Match *match, const Pattern *pattern, Bytes line, Freedom freedom) {
    Bytes starts[VARIABLES_MAX]; /* the text from each value on */
    size_t sizes[VARIABLES_MAX];
    size_t count = freedom == FIT_LOOSELY ? pattern->needed_count : pattern->useful_count;
    if (!begin(match, pattern, line))
        return false;
    bool is_first_try = true;
    for (size_t index = 0, effort = 0; effort < EFFORT_MAX;) {
        const Variable *variable = &pattern->variables[index];
        if (is_first_try) {
            starts[index] = match->rest;
            sizes[index] = find_first_end(match, variable, match->rest);
            effort += sizes[index] / EFFORT_BLOCK;
        } else {
            if (!may_grow(variable, starts[index], sizes[index], freedom)) {
                if (index-- == 0)
                    return false;
                continue;
            }
            size_t step =
                1 + scan_find(bytes_after(starts[index], sizes[index] + 1), variable->stop);
            sizes[index] += step;
            effort += sizes[index] / EFFORT_BLOCK;
        }
        effort++;
        is_first_try =
            (is_first_try || !is_overgrown(variable, scan_first(starts[index], sizes[index]))) &&
            try_end(match, index, starts[index], sizes[index], freedom);
        if (is_first_try && (++index == count || !match->rest.data))
            return finish(match);
    }
    return false;
}

bool match_plainly(Match *match, const Pattern *pattern, Bytes line) {
    return match_at_once(match, pattern, line) || search(match, pattern, line, FIT_PLAINLY);
}

bool match_somehow(Match *match, const Patterns *patterns, Bytes line) {
    for (size_t i = 0; i < patterns->count; i++)
        if (match_plainly(match, patterns->items[i], line))
            return true;
    for (Freedom freedom = FIT_STRETCHED; freedom <= FIT_LOOSELY; freedom++)
        for (size_t i = 0; i < patterns->count; i++)
            if (search(match, patterns->items[i], line, freedom))
                return true;
    return false;
}

void match_remainder(Match *match) {
    const Pattern *pattern = match->pattern;
    while (match->count < pattern->count && match->rest.data) {
        size_t index = match->count;
        const Variable *variable = &pattern->variables[index];
        Bytes text = match->rest;
        size_t size = variable->after.size > 0 ? find_first_end(match, variable, text) : text.size;
        while (!try_end(match, index, text, size, FIT_STRETCHED)) {
            if (size == text.size) {
                match->values[match->count++] = text; /* the line was cut off within it */
                match->rest = (Bytes){0};
                break;
            }
            size += 1 + scan_find(bytes_after(text, size + 1), variable->stop);
        }
    }
}
