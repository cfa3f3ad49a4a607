/* The words and numbers of a date are gathered in whatever order they come. Each time that they
 * add up to a date, they are respelled as ISO 8601 for date_parse(), which knows the calendar. */
#include "text/date_spelling.h"

#include "text/date.h"

enum { DATE_SIZE_MAX = 64, HOUR = 3600 };

typedef struct Pieces {
    int numbers[3];
    size_t digits[3], count;
    int month; /* from its name, or 0 */
    bool has_weekday, has_dots, has_clock, has_offset;
    double clock; /* seconds since midnight */
    int offset;   /* seconds ahead of UTC */
} Pieces;

static bool is_digit_at(Bytes text, size_t at) {
    return at < text.size && text.data[at] >= '0' && text.data[at] <= '9';
}

static bool is_letter_at(Bytes text, size_t at) {
    return at < text.size && (text.data[at] | ' ') >= 'a' && (text.data[at] | ' ') <= 'z';
}

static bool is_one_of(Bytes text, size_t at, const char *bytes) {
    return at < text.size && byte_is_among(text.data[at], bytes);
}

/* Returns how many digits it read, which is at most nine. */
static size_t read_number(Bytes text, size_t at, int *value) {
    size_t count = 0;
    for (*value = 0; count < 9 && is_digit_at(text, at + count); count++)
        *value = *value * 10 + (text.data[at + count] - '0');
    return count;
}

/* The place, from 1, of the name that the word spells in full or by its first three letters. */
static int find_name(Bytes word, const char *const *names, int count) {
    for (int i = 0; i < count; i++) {
        char start[] = {names[i][0], names[i][1], names[i][2], '\0'};
        if ((word.data[0] | ' ') == start[0] &&
            (bytes_match(word, start) || bytes_match(word, names[i])))
            return i + 1;
    }
    return 0;
}

static bool read_zone_name(Bytes word, Pieces *pieces) {
    static const struct {
        const char *name;
        int hours;
    } zones[] = {{"Z", 0},    {"UTC", 0},  {"GMT", 0},  {"BST", 1},  {"CET", 1},
                 {"CEST", 2}, {"EET", 2},  {"EEST", 3}, {"MSK", 3},  {"JST", 9},
                 {"KST", 9},  {"EDT", -4}, {"EST", -5}, {"CDT", -5}, {"CST", -6},
                 {"MDT", -6}, {"MST", -7}, {"PDT", -7}, {"PST", -8}};
    for (size_t i = 0; i < COUNT_OF(zones); i++) {
        if (bytes_match(word, zones[i].name)) {
            pieces->offset = pieces->has_offset ? pieces->offset : zones[i].hours * HOUR;
            return true;
        }
    }
    return false;
}

/* Each of these reads one piece from the start of the text, and returns its size or 0. */

static size_t read_word(Bytes text, Pieces *pieces) {
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                           "friday", "saturday", "sunday"};
    Bytes word = {text.data, 0};
    while (is_letter_at(text, word.size))
        word.size++;
    if (pieces->has_clock) {
        bool is_afternoon = bytes_match(word, "pm");
        if (!is_afternoon && !bytes_match(word, "am"))
            return read_zone_name(word, pieces) ? word.size : 0;
        pieces->clock += 12 * HOUR * (is_afternoon - (pieces->clock >= 12 * HOUR));
        return word.size;
    }
    if (!pieces->month && (pieces->month = find_name(word, months, 12)))
        return word.size;
    if (pieces->count == 0 && !pieces->has_weekday)
        return (pieces->has_weekday = find_name(word, weekdays, 7)) ? word.size : 0;
    return pieces->count > 0 && (bytes_match(word, "T") || bytes_match(word, "at")) ? word.size : 0;
}

static size_t read_clock(Bytes text, Pieces *pieces) {
    int hour, minute, second = 0, fraction;
    size_t at = read_number(text, 0, &hour);
    if (read_number(text, at + 1, &minute) != 2 || hour > 23 || minute > 59)
        return 0;
    at += sizeof ":00" - 1;
    if (is_one_of(text, at, ":") && read_number(text, at + 1, &second) == 2)
        at += sizeof ":00" - 1;
    pieces->clock = hour * HOUR + minute * 60 + second;
    pieces->has_clock = true;
    size_t decimals = is_one_of(text, at, ".,") ? read_number(text, at + 1, &fraction) : 0;
    if (decimals > 0) {
        double scale = 1;
        for (size_t i = 0; i < decimals; i++)
            scale *= 10;
        pieces->clock += fraction / scale;
        at += 1 + decimals;
    }
    return second <= 60 ? at : 0;
}

/* +0100 or +01:00, or just +01 if it touches the clock. */
static size_t read_offset(Bytes text, Pieces *pieces) {
    int hours, minutes = 0;
    size_t size = 1 + read_number(text, 1, &hours);
    if (size == sizeof "+0100" - 1) {
        minutes = hours % 100;
        hours /= 100;
    } else if (size == 3 && is_one_of(text, 3, ":") && read_number(text, 4, &minutes) == 2) {
        size = sizeof "+01:00" - 1;
    } else if (size != 3 || text.data[-1] == ' ') {
        return 0;
    }
    if (pieces->has_offset || hours > 14 || minutes > 59)
        return 0;
    pieces->has_offset = true;
    pieces->offset = (text.data[0] == '-' ? -1 : 1) * (hours * HOUR + minutes * 60);
    return size;
}

/* A number after the clock is the year only in C's spelling, which begins with the weekday. */
static size_t read_day_number(Bytes text, Pieces *pieces) {
    int value;
    size_t digits = read_number(text, 0, &value);
    if (digits <= 2 && is_one_of(text, digits, ":"))
        return pieces->has_clock ? 0 : read_clock(text, pieces);
    bool is_full = pieces->count + (pieces->month != 0) >= COUNT_OF(pieces->numbers);
    if (is_full || digits == 3 || digits > 4 || (pieces->has_clock && !pieces->has_weekday))
        return 0;
    if (pieces->count == 1 && !pieces->month && !strchr("/-.", text.data[-1]))
        return 0;
    pieces->has_dots |= is_one_of(text, digits, ".");
    pieces->digits[pieces->count] = digits;
    pieces->numbers[pieces->count++] = value;
    return digits;
}

static void write_digits(uint8_t *end, int value) {
    for (; value > 0; value /= 10)
        *--end = (uint8_t)('0' + value % 10);
}

static bool assemble(const Pieces *pieces, bool is_day_first, double *seconds) {
    const int *numbers = pieces->numbers;
    if (pieces->count + (pieces->month != 0) < 3 && !(pieces->month && pieces->has_clock))
        return false;
    int year = DATE_ASSUMED_YEAR, month = pieces->month, day = numbers[0];
    if (pieces->count > 1 && pieces->digits[0] == 4) {
        year = numbers[0];
        month = month ? month : numbers[1];
        day = numbers[pieces->count - 1];
    } else if (pieces->count > 1) {
        size_t digits = pieces->digits[pieces->count - 1];
        if (digits == 1 || (digits == 2 && !month && pieces->has_dots && !pieces->has_clock))
            return false;
        year = numbers[pieces->count - 1] + (digits == 2 ? 2000 : 0);
        size_t day_place = month || is_day_first || pieces->has_dots ? 0 : 1;
        month = month ? month : numbers[1 - day_place];
        day = numbers[day_place];
    }
    if (month > 12 || day > 31 || year < 1970)
        return false;
    uint8_t iso[] = "0000-00-00";
    write_digits(iso + 4, year);
    write_digits(iso + 7, month);
    write_digits(iso + 10, day);
    double midnight;
    if (!date_parse((Bytes){iso, sizeof iso - 1}, &midnight))
        return false;
    *seconds = midnight - pieces->offset + pieces->clock;
    return true;
}

size_t date_measure(Bytes text, bool is_day_first, double *seconds) {
    text.size = min_size(text.size, DATE_SIZE_MAX);
    bool has_bracket = is_one_of(text, 0, "[");
    Pieces pieces = {0};
    size_t longest = 0;
    for (size_t at = has_bracket;;) {
        Bytes rest = bytes_after(text, at);
        size_t size = is_letter_at(rest, 0)  ? read_word(rest, &pieces)
                      : is_digit_at(rest, 0) ? read_day_number(rest, &pieces)
                      : pieces.has_clock && is_one_of(rest, 0, "+-") ? read_offset(rest, &pieces)
                                                                     : 0;
        if (size == 0)
            break;
        at += size;
        if (assemble(&pieces, is_day_first, seconds))
            longest = at;
        /* Numbers with blanks or commas between them are fields, unless a month is named. */
        if (!pieces.month && pieces.count == 2 && is_one_of(text, at, " ,"))
            break;
        while (is_one_of(text, at, pieces.has_clock ? " " : " ,/-.@_:"))
            at++;
    }
    if (!has_bracket || longest == 0)
        return longest;
    return is_one_of(text, longest, "]") ? longest + 1 : 0;
}

bool date_parse_any(Bytes text, bool is_day_first, double *seconds) {
    return date_parse(text, seconds) ||
           (text.size > 0 && date_measure(text, is_day_first, seconds) == text.size);
}
