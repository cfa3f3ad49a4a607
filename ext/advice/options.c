#include "advice/options.h"

#include "advice/fields.h"
#include "advice/servers.h"
#include "cache/description.h"

const char *const option_names[OPTION_COUNT] = {
    "key",        "size",         "time",       "format",
    "op",         "ttl_column",   "log_format", "drop_query",
    "describe",   "target",       "capacity",   "ttl",
    "warmup",     "members",      "server",     "server_version",
    "cache_path", "memory_price", "miss_price", "missed_gb_price",
    "period",     "sample",       "show_keys"};

typedef struct Suffix {
    char letter;
    double factor;
} Suffix;

static const Suffix percent[] = {{'%', 0.01}, {0}};

/* Reads a number, or text that spells one and may end in a suffix. `suffixes` ends with zeros. */
static bool read_amount(const json_t *value, const Suffix *suffixes, double *amount) {
    *amount = json_number_value(value);
    Bytes text = document_bytes(value);
    if (text.size == 0)
        return json_is_number(value);
    while (suffixes->letter && suffixes->letter != (char)text.data[text.size - 1])
        suffixes++;
    text.size -= suffixes->letter != 0;
    Number number;
    if (!number_parse(text, &number))
        return false;
    *amount = suffixes->letter ? round_half_even(number.real * suffixes->factor, 12) : number.real;
    return true;
}

static bool read_target(Job *job, const json_t *options, Question *question) {
    const json_t *value = member_given(options, "target");
    question->has_target = value;
    return !value ||
           (read_amount(value, percent, &question->target) && question->target > 0 &&
            question->target <= 1) ||
           member_refuse(job, options, "target",
                         "a hit rate above 0 and at most 1, such as 0.9 or 90%");
}

static bool read_sampling(Job *job, const json_t *options, Sampling *sampling) {
    const json_t *value = member_given(options, "sample");
    sampling->is_auto = !value || bytes_match(document_bytes(value), "auto");
    return sampling->is_auto ||
           (read_amount(value, percent, &sampling->rate) && sampling->rate >= SAMPLE_RATE_MIN &&
            sampling->rate <= 1) ||
           member_refuse(job, options, "sample", "auto, or a share of the keys such as 0.01 or 1%");
}

static bool read_duration(Job *job, const json_t *options, const char *name, double *seconds) {
    static const Suffix units[] = {{'s', 1}, {'m', 60}, {'h', 3600}, {'d', 86400}, {0}};
    const json_t *value = member_given(options, name);
    return !value || (read_amount(value, units, seconds) && *seconds >= 0 && *seconds <= 1e18) ||
           member_refuse(job, options, name,
                         "seconds from 0 up, or a duration such as 90s, 5m, 2h or 1d");
}

static bool read_ttl(Job *job, const json_t *options, Question *question) {
    if (read_duration(job, options, "ttl", &question->ttl) && question->ttl != NO_TTL)
        question->ttl_member = document_keep(job, seconds_value(question->ttl));
    return job_ok(job);
}

static bool read_capacity(const json_t *value, Capacity *capacity) {
    if (json_is_string(value))
        return capacity_parse(document_bytes(value), capacity);
    capacity->amount = (uint64_t)json_integer_value(value);
    return json_is_integer(value) && json_integer_value(value) >= 0;
}

static bool read_room(Job *job, const json_t *options, Question *question) {
    const json_t *capacity = member_given(options, "capacity");
    const json_t *warmup = member_given(options, "warmup");
    if (warmup && (!read_capacity(warmup, &question->warmup) || question->warmup.in_bytes))
        return member_refuse(job, options, "warmup", "a number of reads, or a share such as 10%");
    if (!capacity)
        return true;
    question->kind = QUESTION_CAPACITY;
    return read_capacity(capacity, &question->capacity) ||
           member_refuse(job, options, "capacity",
                         "a size such as 2GB or 512MiB, a number of entries, or a share of the "
                         "keys such as 10%");
}

static bool read_price(Job *job, const json_t *options, const char *name, double *price) {
    const json_t *value = member_given(options, name);
    return !value || (read_amount(value, &(Suffix){0}, price) && *price >= 0 && *price <= 1e12) ||
           member_refuse(job, options, name, "a number from 0 to 1e12, without a currency");
}

static bool read_prices(Job *job, const json_t *options, Question *question) {
    Prices *prices = &question->prices;
    if (!read_price(job, options, "memory_price", &prices->memory) ||
        !read_price(job, options, "miss_price", &prices->miss) ||
        !read_price(job, options, "missed_gb_price", &prices->missed_gb) ||
        !read_duration(job, options, "period", &prices->period))
        return false;
    bool prices_misses = prices->miss > 0 || prices->missed_gb > 0;
    question->has_prices = prices->memory > 0 && prices_misses;
    if (question->has_prices && question->kind == QUESTION_TARGET)
        question->kind = QUESTION_COST;
    return question->has_prices ||
           !(member_given(options, "memory_price") || member_given(options, "miss_price") ||
             member_given(options, "missed_gb_price") || member_given(options, "period")) ||
           job_fail(job, "a cost needs two prices above 0; give --memory-price, and --miss-price "
                         "or --missed-gb-price");
}

bool question_read(Job *job, const json_t *options, Question *question) {
    *question = (Question){.target = 0.9,
                           .ttl = NO_TTL,
                           .shows_keys = json_is_true(json_object_get(options, "show_keys")),
                           .names_size = member_given(options, "size"),
                           .names_time = member_given(options, "time")};
    if (options && !json_is_object(options))
        return job_fail(job, "options must be a JSON object such as {\"target\": 0.9}, not %s",
                        document_quote(options).text);
    return members_check(job, "the options", options, option_names, OPTION_COUNT) &&
           read_target(job, options, question) && read_ttl(job, options, question) &&
           read_room(job, options, question) && read_prices(job, options, question) &&
           read_sampling(job, options, &question->sampling) &&
           member_text(job, options, "members", &question->members) &&
           server_options_read(job, options, question);
}
