#include "text/date.h"

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

/* The text still to be read. A fault is remembered, so a run of steps needs one check. */
typedef struct Cursor {
    Bytes rest;
    bool is_sound;
} Cursor;

ALWAYS_INLINE bool has_digit(const Cursor *cursor) {
    return cursor->rest.size > 0 && cursor->rest.data[0] >= '0' && cursor->rest.data[0] <= '9';
}

ALWAYS_INLINE bool take(Cursor *cursor, uint8_t byte) {
    bool found = cursor->rest.size > 0 && cursor->rest.data[0] == byte;
    if (found)
        cursor->rest = bytes_after(cursor->rest, 1);
    return found;
}

ALWAYS_INLINE void expect(Cursor *cursor, uint8_t byte) {
    cursor->is_sound &= take(cursor, byte);
}

/* Exactly `count` digits, whose value may be at most `most`. */
ALWAYS_INLINE int take_number(Cursor *cursor, size_t count, int most) {
    if (cursor->rest.size < count) {
        cursor->is_sound = false;
        return 0;
    }
    int value = 0;
    for (size_t i = 0; i < count; i++) {
        uint8_t digit = (uint8_t)(cursor->rest.data[i] - '0');
        cursor->is_sound &= digit <= 9;
        value = value * 10 + digit;
    }
    cursor->rest = bytes_after(cursor->rest, count);
    cursor->is_sound &= value <= most;
    return value;
}

/* From 1 for Jan, in any letter case, or 0. */
ALWAYS_INLINE int take_month_name(Cursor *cursor) {
    static const char names[12][4] = {"jan", "feb", "mar", "apr", "may", "jun",
                                      "jul", "aug", "sep", "oct", "nov", "dec"};
    enum { LOWER_CASE = 0x202020, THREE_BYTES = 0xffffff };
    if (cursor->rest.size < sizeof names[0])
        return 0;
    uint32_t name = (load_le32(cursor->rest.data) & THREE_BYTES) | LOWER_CASE;
    cursor->rest = bytes_after(cursor->rest, 3);
    for (int month = 0; month < 12; month++)
        if (name == load_le32((const uint8_t *)names[month]))
            return month + 1;
    return 0;
}

ALWAYS_INLINE int64_t start_of_day(Cursor *cursor, int year, int month, int day) {
    static const int days_before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    enum { DAYS_BEFORE_1970 = 719162 };
    cursor->is_sound &= year >= 1 && month >= 1 && day >= 1;
    if (!cursor->is_sound)
        return 0;
    bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    cursor->is_sound = day <= days_before[month] - days_before[month - 1] + (is_leap && month == 2);
    int past = year - 1;
    int days = past * 365 + past / 4 - past / 100 + past / 400 + days_before[month - 1] +
               (is_leap && month > 2) + day - 1;
    return (int64_t)(days - DAYS_BEFORE_1970) * DAY;
}

/* Digits past the nanosecond are dropped. */
ALWAYS_INLINE double take_fraction(Cursor *cursor) {
    if (!take(cursor, '.') && !take(cursor, ','))
        return 0;
    cursor->is_sound &= has_digit(cursor);
    int value = 0;
    int scale = 1;
    while (has_digit(cursor)) {
        int digit = take_number(cursor, 1, 9);
        if (scale < 1000000000) {
            value = value * 10 + digit;
            scale *= 10;
        }
    }
    return (double)value / scale;
}

/* hh:mm, perhaps with :ss and a fraction, or the same without colons. A leap second is let by. */
ALWAYS_INLINE int take_clock(Cursor *cursor, double *fraction) {
    int seconds = take_number(cursor, 2, 23) * HOUR;
    bool has_colons = take(cursor, ':');
    seconds += take_number(cursor, 2, 59) * MINUTE;
    if (has_colons ? take(cursor, ':') : has_digit(cursor)) {
        seconds += take_number(cursor, 2, 60);
        *fraction = take_fraction(cursor);
    }
    return seconds;
}

/* Seconds ahead of UTC. Go writes both an offset and a name: "+0000 UTC". */
ALWAYS_INLINE int take_zone(Cursor *cursor) {
    take(cursor, ' ');
    int sign = take(cursor, '+') ? 1 : take(cursor, '-') ? -1 : 0;
    int offset = 0;
    if (sign != 0) {
        offset = take_number(cursor, 2, 23) * HOUR;
        if (take(cursor, ':') || has_digit(cursor))
            offset += take_number(cursor, 2, 59) * MINUTE;
        take(cursor, ' ');
    }
    Bytes name = cursor->rest;
    if (name.size > 0 && offset == 0 &&
        (bytes_match(name, "Z") || bytes_match(name, "UTC") || bytes_match(name, "GMT")))
        cursor->rest = bytes_after(name, name.size);
    return sign * offset;
}

/* The day of a Common Log Format date, and the mark before its clock. */
ALWAYS_INLINE int64_t take_common_day(Cursor *cursor) {
    int day = take_number(cursor, 2, 31);
    expect(cursor, '/');
    int month = take_month_name(cursor);
    expect(cursor, '/');
    int year = take_number(cursor, 4, 9999);
    cursor->is_sound &= take(cursor, ':') || take(cursor, ' ');
    return start_of_day(cursor, year, month, day);
}

/* Without its dashes a day alone would be a mere number, so it must then have a clock. */
ALWAYS_INLINE int64_t take_iso_day(Cursor *cursor, bool *has_clock) {
    int year = take_number(cursor, 4, 9999);
    uint8_t mark = take(cursor, '-') ? '-' : take(cursor, '/') ? '/' : 0;
    int month = take_number(cursor, 2, 12);
    if (mark)
        expect(cursor, mark);
    int day = take_number(cursor, 2, 31);
    *has_clock = take(cursor, 'T') || take(cursor, 't') || (mark && take(cursor, ' '));
    cursor->is_sound &= mark || *has_clock;
    return start_of_day(cursor, year, month, day);
}

bool date_parse(Bytes text, double *seconds) {
    if (text.size > 0 && (text.data[0] <= ' ' || text.data[text.size - 1] <= ' '))
        text = bytes_trim(text);
    if (text.size >= 2 && text.data[0] == '[' && text.data[text.size - 1] == ']')
        text = (Bytes){text.data + 1, text.size - 2};
    Cursor cursor = {text, .is_sound = true};
    bool has_clock = true;
    bool is_common = text.size > 2 && text.data[2] == '/';
    int64_t whole = is_common ? take_common_day(&cursor) : take_iso_day(&cursor, &has_clock);
    double fraction = 0;
    if (has_clock) {
        whole += take_clock(&cursor, &fraction);
        whole -= take_zone(&cursor);
    }
    *seconds = (double)whole + fraction;
    return cursor.is_sound && cursor.rest.size == 0;
}

bool date_parse_clock(Bytes text, double *seconds) {
    Cursor cursor = {text, .is_sound = true};
    double fraction = 0;
    int whole = take_clock(&cursor, &fraction);
    *seconds = whole + fraction;
    return cursor.is_sound && cursor.rest.size == 0;
}
