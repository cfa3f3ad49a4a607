#include "api/live/options.h"

#include "cache/capacity.h"
#include "cache/policy.h"
#include "text/choice.h"
#include "text/units.h"

typedef enum Option { OPTION_CAPACITY, OPTION_POLICY, OPTION_TTL, OPTION_UNKNOWN } Option;

static const char *const option_names[] = {"capacity", "policy", "ttl"};

#define USAGE "write lru_cache(capacity=1000, policy=lru, ttl=60)"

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
    int option;
    return choice_find(name, option_names, OPTION_UNKNOWN, &option) ? (Option)option
                                                                    : OPTION_UNKNOWN;
}

static bool parse_capacity(Job *job, Bytes text, LiveOptions *options) {
    if (!text.data)
        return job_fail(job, "capacity is missing; " USAGE);
    Capacity capacity;
    if (!capacity_parse(text, &capacity) || capacity.percentage.data)
        return job_fail(job,
                        "capacity must be a size such as '64MB' or a whole number of entries "
                        "from 0 up, not %s",
                        bytes_quote(text).text);
    options->capacity = capacity.amount;
    options->in_bytes = capacity.in_bytes;
    return true;
}

static bool parse_policy(Job *job, Bytes text, LiveOptions *options) {
    const char *policy_names[LIVE_S3FIFO + 1];
    for (size_t i = 0; i < COUNT_OF(policy_names); i++)
        policy_names[i] = policies[i]->name;
    int policy = LIVE_LRU;
    if (text.data && !choice_find(text, policy_names, COUNT_OF(policy_names), &policy))
        return choice_refuse(job, "policy", bytes_quote(text), policy_names,
                             COUNT_OF(policy_names));
    options->policy = (LivePolicy)policy;
    return true;
}

static bool parse_ttl(Job *job, Bytes text, LiveOptions *options) {
    options->ttl = 0;
    if (text.data && !(duration_parse(text, &options->ttl) && options->ttl > 0))
        return job_fail(job,
                        "ttl must be a duration such as '5m' or a number of seconds above 0, not "
                        "%s; leave it out for entries that never expire",
                        bytes_quote(text).text);
    return true;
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
    return parse_capacity(job, values[OPTION_CAPACITY], options) &&
           parse_policy(job, values[OPTION_POLICY], options) &&
           parse_ttl(job, values[OPTION_TTL], options);
}
