/* Real keys may have blanks or commas too, but they repeat. A record holds a time or a counter, so
 * it hardly does. */
#include "trace/records.h"

#include "base/date.h"
#include "trace/input/scan.h"

enum { SAMPLE_KEYS = 200, YEAR_2001 = 1000000000 };

/* It has several fields, and a number among them. */
static bool is_shaped_like_record(Bytes key) {
    bool has_separator = false;
    bool has_digit = false;
    for (size_t i = 0; i < key.size; i++) {
        has_separator |= strchr(" \t,;|", key.data[i]) != NULL;
        has_digit |= key.data[i] >= '0' && key.data[i] <= '9';
    }
    return has_separator && has_digit;
}

/* As in 10:00:00. */
static bool has_time_of_day(Bytes key) {
    enum { SIZE = sizeof "10:00:00" - 1 };
    double seconds;
    for (size_t at = 0; at + SIZE <= key.size; at++)
        if (key.data[at + 2] == ':' && key.data[at + 5] == ':' &&
            date_parse_clock((Bytes){key.data + at, SIZE}, &seconds))
            return true;
    return false;
}

Quoted records_find_example(const Trace *trace) {
    const Dictionary *keys = &trace->keys;
    uint64_t samples = min_u64(keys->count, SAMPLE_KEYS);
    uint64_t records = 0;
    uint64_t clocked = 0; /* samples that begin with a number no lower than the last one's */
    uint64_t dated = 0;   /* those where that is a time since 1970, and any with a time of day */
    uint64_t last = 0;
    Bytes example = {0};
    for (uint64_t i = 0; i < samples; i++) {
        Bytes key = dictionary_key(keys, (KeyId)(i * keys->count / samples));
        if (is_shaped_like_record(key) && records++ == 0)
            example = key;
        uint64_t number;
        scan_read_digits(key, &number);
        clocked += number >= last && number > 0;
        dated += (number >= last && number >= YEAR_2001) || has_time_of_day(key);
        last = number;
    }
    /* Where each line has a clock of whole seconds, the lines of a hot key do repeat. */
    uint64_t least_distinct_percent = dated * 100 >= samples * 95     ? 0
                                      : clocked * 100 >= samples * 95 ? 25
                                                                      : 90;
    bool is_doubtful = samples >= 2 && records * 100 >= samples * 75 &&
                       keys->count * UINT64_C(100) >= trace->count * least_distinct_percent;
    return is_doubtful ? bytes_quote(example) : (Quoted){""};
}
