/* Real keys may have blanks or commas too, but they repeat. A record holds a time or a counter, so
 * it hardly does, or else it has the words of a request: an operation, or a member "key". */
#include "source/records.h"

#include "source/formats/excerpt.h"
#include "source/formats/web/looks.h"
#include "source/input/scan.h"
#include "text/date.h"
#include "text/mask.h"

#include <math.h>

enum {
    SAMPLE_KEYS = 200,
    FEWEST_TO_JUDGE = 10, /* by how they rise or repeat, which a few lines may do by chance */
    YEAR_2001 = 1000000000
};

static bool is_separator(uint8_t byte) {
    return strchr(" \t,;|", byte) != NULL;
}

/* How many fields it has, or 1 if none of them has a digit. */
static size_t count_fields(Bytes key) {
    size_t count = 1;
    bool has_digit = false;
    for (size_t i = 0; i < key.size; i++) {
        count += i > 0 && is_separator(key.data[i]) && !is_separator(key.data[i - 1]);
        has_digit |= scan_is_digit(key.data[i]);
    }
    return has_digit ? count : 1;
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
static bool is_json_document(const SampleLines *lines) {
    Bytes first = lines->items[0];
    if (lines->count > 2 && (scan_is(first, "[") || scan_is(first, "{"))) {
        Bytes second = lines->items[1];
        return scan_begins(second, "\"") || scan_begins(second, "{") || scan_ends(second, ",");
    }
    if (lines->count == 1 && scan_ends(first, "]}"))
        return begins_json_object(first);
    return scan_take(&first, "[") &&
           (begins_json_object(bytes_trim(first)) ||
            (lines->count == 1 && scan_ends(first, "]") && scan_holds(first, ",")));
}

/* A field that is a time since 1970, in seconds or a fraction of one, or else 0. */
static double find_epoch(Bytes line) {
    for (size_t at = 0; at < line.size; at++) {
        Bytes digits = scan_first(bytes_after(line, at), scan_count_digits(bytes_after(line, at)));
        double seconds;
        if (digits.size >= 10 && digits.size % 3 == 1 && web_parse_time(digits, false, &seconds) &&
            seconds >= YEAR_2001)
            return seconds;
        at += digits.size;
    }
    return 0;
}

/* How many of the first lines show each sign of being a record. */
typedef struct Signs {
    uint64_t lines;
    uint64_t with_fields;
    uint64_t clocked;       /* that begin with a number no lower than the last one's */
    uint64_t dated;         /* with a time of day, or one since 1970 that is near the last */
    uint64_t keyed_objects; /* JSON with a member called "key" */
    uint64_t commands;      /* with an operation among their fields */
    uint64_t answers;       /* with a method and what may be a status */
    unsigned ops;           /* a bit for each operation */
    Bytes example;          /* the first with fields, or else the first */
} Signs;

static bool has_status(Bytes line) {
    for (size_t at = 1; at + 3 <= line.size; at++)
        if (is_separator(line.data[at - 1]) &&
            (at + 3 == line.size || is_separator(line.data[at + 3])) &&
            looks_like(looks_of((Bytes){line.data + at, 3}), LOOKS_USUAL_STATUS))
            return true;
    return false;
}

static Signs count_signs(const SampleLines *lines) {
    enum { HOUR = 3600 };
    Signs signs = {lines->count, .example = lines->items[0]};
    uint64_t first = 0, last = 0;
    double last_epoch = find_epoch(lines->items[0]);
    scan_read_digits(lines->items[0], &first);
    for (const Bytes *line = lines->items; line < lines->items + lines->count; line++) {
        if (count_fields(*line) > 1 && signs.with_fields++ == 0)
            signs.example = *line;
        uint64_t number;
        signs.clocked += scan_read_digits(*line, &number) > 0 && number >= last;
        last = number;
        double epoch = find_epoch(*line);
        signs.dated += (epoch > 0 && fabs(epoch - last_epoch) < HOUR &&
                        (number >= YEAR_2001 || count_fields(*line) > 2)) ||
                       has_time_of_day(*line);
        last_epoch = epoch;
        signs.keyed_objects += begins_json_object(*line) && scan_holds(*line, "\"key\"");
        signs.answers += has_http_method(*line) && has_status(*line);
        unsigned ops = find_ops(*line);
        signs.commands += ops != 0;
        signs.ops |= ops;
    }
    if (last == first || lines->count < FEWEST_TO_JUDGE)
        signs.clocked = 0;
    return signs;
}

static bool has_share(const Signs *signs, uint64_t count, uint64_t percent) {
    return count * 100 >= signs->lines * percent;
}

static bool are_records(const Signs *signs) {
    return has_share(signs, signs->keyed_objects, 75) || has_share(signs, signs->answers, 50) ||
           (has_share(signs, signs->commands, 75) && __builtin_popcount(signs->ops) > 1) ||
           (has_share(signs, signs->with_fields, 75) &&
            (has_share(signs, signs->dated, 50) || has_share(signs, signs->clocked, 95)));
}

static const char *how_to_insist(const Job *job) {
    return job_remedy(job, "\"format\": \"lines\"", "--format lines");
}

static const char *how_to_choose(const Job *job, Bytes line) {
    if (begins_json_object(line))
        return job_remedy(job,
                          "name the key's member in a description, as in \"key\": \"request.uri\"",
                          "name the key's member, as in --key request.uri");
    if (scan_find_either(line, ',', ';') < line.size || scan_find(line, '\t') < line.size)
        return job_remedy(
            job,
            "give a description with its \"log_format\", or with the key's position in \"key\"",
            "give its --log-format, or the key's position in --key");
    return job_remedy(job,
                      "give a description with its \"log_format\", or with \"separator\": \" \" "
                      "and the key's position in \"key\"",
                      "give its --log-format, or the key's position in --key with --describe "
                      "'{\"separator\": \" \"}'");
}

static bool refuse_records(Job *job, const char *name, Bytes line) {
    return job_fail(job,
                    "%s has lines such as %s, which look like records, but no request could be "
                    "found in them; %s; or %s if each line is a key",
                    name, mask_quote_line(line).text, how_to_choose(job, line), how_to_insist(job));
}

static bool judge_lines(Input *input, const SampleLines *lines) {
    Job *job = input->job;
    for (size_t i = 0; i < lines->count; i++)
        if (scan_begins(lines->items[i], "*") && scan_holds(lines->items[i], " << Request  >> "))
            return job_fail(job,
                            "%s is from varnishlog, which has many lines for a request; log with "
                            "varnishncsa instead, adding %%{Varnish:handling}x to its format",
                            input->name.text);
    if (is_json_document(lines))
        return job_fail(job,
                        "%s begins with %s and looks like one JSON document; put each request on a "
                        "line, as jq -c '.[]' does for an array, or give %s if each line is a key",
                        input->name.text, mask_quote_line(lines->items[0]).text,
                        how_to_insist(job));
    Signs signs = count_signs(lines);
    return !are_records(&signs) || refuse_records(job, input->name.text, signs.example);
}

bool records_check_lines(Input *input) {
    Excerpt excerpt = {input};
    size_t starts[SAMPLE_KEYS];
    Bytes items[SAMPLE_KEYS];
    SampleLines lines = {items};
    for (; lines.count < SAMPLE_KEYS; lines.count++) {
        if (!excerpt_next(&excerpt))
            return false;
        if (excerpt.line.size == 0)
            break;
        starts[lines.count] = (size_t)(excerpt.line.data - input->window.unread.data);
        items[lines.count].size = excerpt.line.size;
    }
    for (size_t i = 0; i < lines.count; i++) /* the window may have moved as it grew */
        items[i].data = input->window.unread.data + starts[i];
    return lines.count == 0 || judge_lines(input, &lines);
}

/* One of SAMPLE_KEYS keys taken at even steps. */
static Bytes sampled_key(const Trace *trace, uint64_t index) {
    return dictionary_key(&trace->keys, (KeyId)(index * trace->keys.count / SAMPLE_KEYS));
}

/* Two fields may well be a name, in a list of those that exist, and only get a warning. */
bool records_check_keys(Job *job, Trace *trace) {
    if (trace->count < FEWEST_TO_JUDGE ||
        trace->keys.count * UINT64_C(10) < trace->count * UINT64_C(9))
        return true;
    uint64_t with_two = 0, with_more = 0;
    Bytes example = {0};
    for (uint64_t i = SAMPLE_KEYS; i-- > 0;) {
        size_t fields = count_fields(sampled_key(trace, i));
        with_two += fields > 1;
        with_more += fields > 2;
        example = fields > 1 ? sampled_key(trace, i) : example;
    }
    if (with_two * 4 >= SAMPLE_KEYS * 3)
        trace->reading.caveats.record_line = mask_quote_line(example);
    return with_more * 4 < SAMPLE_KEYS * 3 ||
           refuse_records(job, bytes_quote(bytes_of_text(trace->reading.files[0])).text, example);
}

/* A date, or a piece that a separator has cut off one: [01/Mar/2024:10:00:00 or +0000]. */
static bool is_piece_of_date(Bytes key) {
    scan_take(&key, "[");
    key.size -= scan_ends(key, "]");
    Looks looks = looks_of(key);
    if (key.size == sizeof "+0000" - 1 && (scan_take(&key, "+") || scan_take(&key, "-")))
        return scan_count_digits(key) == key.size;
    return !looks_like(looks, LOOKS_EPOCH) &&
           (looks & (1U << LOOKS_TIME | 1U << LOOKS_DAY | 1U << LOOKS_CLOCK));
}

/* Ids may look like times since 1970, but they come back, and times do not. */
static bool are_epochs(const Trace *trace) {
    enum { YEAR = 366 * 86400 };
    Bytes first = dictionary_key(&trace->keys, 0),
          last = dictionary_key(&trace->keys, trace->keys.count - 1);
    double start, end;
    if (!looks_like(looks_of(first), LOOKS_EPOCH) || !web_parse_time(first, false, &start) ||
        !web_parse_time(last, false, &end) || end <= start || end > start + YEAR)
        return false;
    for (uint32_t i = 1; i < trace->count; i++)
        if (trace->ids[i] < trace->ids[i - 1])
            return false;
    return true;
}

bool records_check_column(Job *job, const Trace *trace) {
    if (trace->keys.count == 0)
        return true;
    uint64_t dates = 0, statuses = 0;
    bool has_200 = false;
    for (uint64_t i = 0; i < SAMPLE_KEYS; i++) {
        Bytes key = sampled_key(trace, i);
        dates += is_piece_of_date(key);
        statuses += key.size == 3 && looks_like(looks_of(key), LOOKS_USUAL_STATUS);
        has_200 |= scan_is(key, "200");
    }
    const char *kind = dates * 10 >= SAMPLE_KEYS * 9 ? "dates"
                       : statuses == SAMPLE_KEYS && has_200 && trace->count > 2 * trace->keys.count
                           ? "HTTP statuses"
                       : trace->count >= FEWEST_TO_JUDGE && are_epochs(trace) ? "times"
                                                                              : NULL;
    return !kind || job_fail(job,
                             "the column chosen for the key holds %s, such as %s; choose the one "
                             "with the URL or the key in %s, or leave that out to have it found",
                             kind, mask_quote_line(dictionary_key(&trace->keys, 0)).text,
                             job_remedy(job, "\"key\"", "--key"));
}
