#include "api/live/live_cache_options.h"

#include "base/number.h"

typedef enum Option { OPTION_CAPACITY, OPTION_POLICY, OPTION_UNKNOWN } Option;

#define USAGE "write lru_cache(capacity=1000, policy=lru)"

static Bytes unquote(Bytes text) {
    text = bytes_trim(text);
    bool is_quoted = text.size >= 2 && (text.data[0] == '\'' || text.data[0] == '"') &&
                     text.data[text.size - 1] == text.data[0];
    return is_quoted ? (Bytes){text.data + 1, text.size - 2} : text;
}

/* Which option an argument sets, by its name or else by its position, and to what. */
static Option split(const char *argument, int position, Bytes *value) {
    const char *equals = strchr(argument, '=');
    *value = unquote(bytes_of_text(equals ? equals + 1 : argument));
    if (!equals)
        return position < OPTION_UNKNOWN ? (Option)position : OPTION_UNKNOWN;
    Bytes name = unquote((Bytes){(const uint8_t *)argument, (size_t)(equals - argument)});
    if (bytes_match(name, "capacity"))
        return OPTION_CAPACITY;
    return bytes_match(name, "policy") ? OPTION_POLICY : OPTION_UNKNOWN;
}

static bool parse_capacity(Job *job, Bytes text, uint64_t *capacity) {
    Number number;
    if (!number_parse(text, &number) || !number.is_whole || number.integer < 0)
        return job_fail(job, "capacity must be a whole number of entries from 0 up, not %s",
                        bytes_quote(text).text);
    *capacity = (uint64_t)number.integer;
    return true;
}

static bool parse_policy(Job *job, Bytes text, LivePolicy *policy) {
    *policy = bytes_match(text, "fifo") ? LIVE_FIFO : LIVE_LRU;
    return *policy == LIVE_FIFO || bytes_match(text, "lru") ||
           job_fail(job, "unknown policy %s; choose from lru, fifo", bytes_quote(text).text);
}

bool live_options_parse(Job *job, int count, const char *const *arguments, LiveOptions *options) {
    Bytes values[OPTION_UNKNOWN] = {{NULL, 0}};
    for (int i = 0; i < count; i++) {
        Bytes value;
        Option option = split(arguments[i], i, &value);
        if (option == OPTION_UNKNOWN || values[option].data)
            return job_fail(job, "%s argument %s; " USAGE,
                            option == OPTION_UNKNOWN ? "unknown" : "repeated",
                            bytes_quote(bytes_of_text(arguments[i])).text);
        values[option] = value;
    }
    if (!values[OPTION_CAPACITY].data)
        return job_fail(job, "capacity is missing; " USAGE);
    options->policy = LIVE_LRU;
    return parse_capacity(job, values[OPTION_CAPACITY], &options->capacity) &&
           (!values[OPTION_POLICY].data ||
            parse_policy(job, values[OPTION_POLICY], &options->policy));
}
