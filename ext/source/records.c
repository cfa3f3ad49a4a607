/* Real keys may have blanks or commas too, but they repeat. A record holds a time or a counter, so
 * it hardly does, or else it has the words of a request: an operation, or a member "key". */
#include "source/records.h"

#include "source/input/scan.h"
#include "text/date.h"
#include "text/mask.h"

enum { SAMPLE_KEYS = 200, YEAR_2001 = 1000000000 };

static bool is_separator(uint8_t byte) {
    return strchr(" \t,;|", byte) != NULL;
}

/* It has several fields, and a number among them. */
static bool is_shaped_like_record(Bytes key) {
    bool has_separator = false;
    bool has_digit = false;
    for (size_t i = 0; i < key.size; i++) {
        has_separator |= is_separator(key.data[i]);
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

/* A bit for each operation that is a field of it, as in "SET user:1". */
static unsigned find_ops(Bytes key) {
    unsigned ops = 0;
    for (size_t start = 0, end = 0; end <= key.size; end++) {
        if (end < key.size && !is_separator(key.data[end]))
            continue;
        Op op;
        if (end - start < key.size && op_of_word((Bytes){key.data + start, end - start}, &op))
            ops |= 1U << op;
        start = end + 1;
    }
    return ops;
}

static bool begins_json_object(Bytes key) {
    return scan_take(&key, "{") && scan_begins(bytes_trim(key), "\"");
}

/* An array, on any number of lines, or an object spread over several. */
static bool is_json_document(const Dictionary *keys) {
    Bytes first = dictionary_key(keys, 0);
    if (keys->count > 2 && (scan_is(first, "[") || scan_is(first, "{"))) {
        Bytes second = dictionary_key(keys, 1);
        return scan_begins(second, "\"") || scan_begins(second, "{") || scan_ends(second, ",");
    }
    if (keys->count == 1 && scan_ends(first, "]}"))
        return begins_json_object(first);
    return scan_take(&first, "[") &&
           (begins_json_object(bytes_trim(first)) || (keys->count == 1 && scan_ends(first, "]")));
}

/* Counts among keys taken at even steps. */
typedef struct Survey {
    uint64_t samples;
    uint64_t records;
    uint64_t clocked;       /* that begin with a number no lower than the last one's */
    uint64_t dated;         /* where that is a time since 1970, and any with a time of day */
    uint64_t keyed_objects; /* JSON with a member called "key" */
    uint64_t commands;      /* with an operation among their fields */
    unsigned ops;           /* a bit for each of those */
    Bytes example;          /* the first record, or else the first key */
} Survey;

static Survey take_survey(const Dictionary *keys) {
    Survey survey = {min_u64(keys->count, SAMPLE_KEYS), .example = dictionary_key(keys, 0)};
    uint64_t last = 0;
    for (uint64_t i = 0; i < survey.samples; i++) {
        Bytes key = dictionary_key(keys, (KeyId)(i * keys->count / survey.samples));
        if (is_shaped_like_record(key) && survey.records++ == 0)
            survey.example = key;
        uint64_t number;
        survey.clocked += scan_read_digits(key, &number) > 0 && number >= last;
        survey.dated += (number >= last && number >= YEAR_2001) || has_time_of_day(key);
        last = number;
        survey.keyed_objects += begins_json_object(key) && memmem(key.data, key.size, "\"key\"", 5);
        unsigned ops = find_ops(key);
        survey.commands += ops != 0;
        survey.ops |= ops;
    }
    if (last == 0) /* the clock never moved */
        survey.clocked = 0;
    return survey;
}

static bool has_share(const Survey *survey, uint64_t count, uint64_t percent) {
    return survey->samples >= 2 && count * 100 >= survey->samples * percent;
}

static bool are_records(const Trace *trace, const Survey *survey) {
    if (has_share(survey, survey->keyed_objects, 75) ||
        (has_share(survey, survey->commands, 75) && __builtin_popcount(survey->ops) > 1))
        return true;
    /* Where each line has a clock of whole seconds, the lines of a hot key do repeat. */
    uint64_t least_distinct_percent = has_share(survey, survey->dated, 95)     ? 0
                                      : has_share(survey, survey->clocked, 95) ? 25
                                                                               : 90;
    return has_share(survey, survey->records, 75) &&
           trace->keys.count * UINT64_C(100) >= trace->count * least_distinct_percent;
}

LineShape records_find_shape(const Trace *trace, Quoted *example) {
    if (trace->keys.count == 0)
        return SHAPE_KEY;
    if (is_json_document(&trace->keys)) {
        *example = mask_quote_line(dictionary_key(&trace->keys, 0));
        return SHAPE_JSON_PART;
    }
    Survey survey = take_survey(&trace->keys);
    if (!are_records(trace, &survey))
        return SHAPE_KEY;
    *example = mask_quote_line(survey.example);
    return begins_json_object(survey.example) ? SHAPE_JSON_OBJECT : SHAPE_RECORD;
}
