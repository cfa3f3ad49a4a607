#include "advice/question.h"

#include "advice/fields.h"
#include "base/memory.h"
#include "os/thread.h"
#include "servers/current.h"
#include "source/load.h"
#include "text/choice.h"

#include <inttypes.h>

static void *field_of(Question *question, const Option *option) {
    return (char *)question + option->offset;
}

static const char *read_text(Question *question, const Option *option, const char *text) {
    *(const char **)field_of(question, option) = text;
    return NULL;
}

static const char *read_switch(Question *question, const Option *option, const char *text) {
    bool is_on = strcmp(text, "true") == 0 || strcmp(text, "1") == 0;
    *(bool *)field_of(question, option) = is_on;
    return is_on || strcmp(text, "false") == 0 || strcmp(text, "0") == 0 ? NULL : "true or false";
}

static const char *read_number(Question *question, const Option *option, const char *text) {
    Number number = {0};
    bool is_number = number_parse(bytes_of_text(text), &number);
    *(double *)field_of(question, option) = number.real;
    return is_number && number.real >= 0 && number.real <= 1e12
               ? NULL
               : "a number from 0 to 1e12, without a currency or a unit";
}

static const char *read_duration(Question *question, const Option *option, const char *text) {
    double *seconds = field_of(question, option);
    return duration_parse(bytes_of_text(text), seconds) && *seconds <= 1e18 ? NULL
                                                                            : DURATION_EXPECTED;
}

static const char *read_seconds(Question *question, const Option *option, const char *text) {
    const double *seconds = field_of(question, option);
    return !read_duration(question, option, text) && *seconds > 0 && *seconds <= 86400
               ? NULL
               : "a number of seconds, above 0 and at most a day";
}

/* Reads 0.9 or 90%. */
static bool parse_share(const char *text, double least, double *share) {
    Bytes digits = bytes_of_text(text);
    bool is_percentage = digits.size > 0 && text[digits.size - 1] == '%';
    Number number = {0};
    bool is_number = number_parse((Bytes){digits.data, digits.size - is_percentage}, &number);
    *share = is_percentage ? round_half_even(number.real / 100, 12) : number.real;
    return is_number && *share > 0 && *share >= least && *share <= 1;
}

static const char *read_target(Question *question, const Option *option, const char *text) {
    question->has_target = true;
    return parse_share(text, 0, field_of(question, option))
               ? NULL
               : "a hit rate above 0 and at most 1, such as 0.9 or 90%";
}

static const char *read_sample(Question *question, const Option *option, const char *text) {
    Sampling *sampling = field_of(question, option);
    *sampling = (Sampling){.is_auto = bytes_match(bytes_of_text(text), "auto")};
    return sampling->is_auto || parse_share(text, SAMPLE_RATE_MIN, &sampling->rate)
               ? NULL
               : "auto, or a share of the keys such as 0.01 or 1%";
}

static const char *read_capacity(Question *question, const Option *option, const char *text) {
    question->kind = QUESTION_CAPACITY;
    return capacity_parse(bytes_of_text(text), field_of(question, option))
               ? NULL
               : "a size such as 2GB or 512MiB, a number of entries, or a share of the keys such "
                 "as 10%";
}

static const char *read_warmup(Question *question, const Option *option, const char *text) {
    question->has_warmup = true;
    Capacity *warmup = field_of(question, option);
    return capacity_parse(bytes_of_text(text), warmup) && !warmup->in_bytes
               ? NULL
               : "a number of reads, or a share such as 10%";
}

static const char *read_nodes(Question *question, const Option *option, const char *text) {
    Number number = {0};
    const bool is_sound =
        number_parse(bytes_of_text(text), &number) && number_is_whole_within(number, 1, NODES_MAX);
    *(uint32_t *)field_of(question, option) = (uint32_t)number.integer;
    return is_sound ? NULL : "a whole number from 1 to 1024";
}

static const char *read_routing(Question *question, const Option *option, const char *text) {
    int choice;
    if (!choice_find(bytes_of_text(text), routing_names, COUNT_OF(routing_names), &choice))
        return "round_robin, hash, client or logged";
    return read_text(question, option, routing_names[choice]);
}

static const char *read_shield(Question *question, const Option *option, const char *text) {
    Capacity *capacity = field_of(question, option);
    return capacity_parse(bytes_of_text(text), capacity) && capacity->percentage.size == 0
               ? NULL
               : "a size such as 8GB, or a number of entries";
}

static const char *read_traffic(Question *question, const Option *option, const char *text) {
    Bytes digits = bytes_of_text(text);
    Number number = {0};
    digits.size -= digits.size > 0 && (text[digits.size - 1] | ' ') == 'x';
    const bool is_number = number_parse(digits, &number);
    *(double *)field_of(question, option) = number.real;
    return is_number && number.real >= 0.001 && number.real <= 1000
               ? NULL
               : "a multiple from 0.001x to 1000x, such as 2x";
}

static const char *read_bytes(Question *question, const Option *option, const char *text) {
    uint64_t *bytes = field_of(question, option);
    return size_parse(bytes_of_text(text), bytes) && *bytes > 0 ? NULL : "a size such as 128KiB";
}

static const char *read_server(Question *question, const Option *option, const char *text) {
    const char *names[OPTIONS_MAX];
    int choice;
    for (size_t i = 0; i < server_count; i++)
        names[i] = servers[i]->policy.name;
    if (choice_find(bytes_of_text(text), names, server_count, &choice))
        question->server = servers[choice];
    else
        choice_refuse(question->job, option->name, bytes_quote(bytes_of_text(text)), names,
                      server_count);
    return NULL;
}

static const char *read_memory(Question *question, const Option *option, const char *text) {
    (void)option;
    uint64_t *memory = &question->job->host->memory;
    uint64_t bytes = 0;
    if (!size_parse(bytes_of_text(text), &bytes) || bytes < 1000000)
        return "a size from 1MB up, such as 2GB";
    *memory = bytes;
    return NULL;
}

static const char *read_threads(Question *question, const Option *option, const char *text) {
    (void)option;
    Number number;
    if (!number_parse(bytes_of_text(text), &number) || !number_is_whole_within(number, 1, 1024))
        return "a whole number from 1 to 1024";
    question->job->host->threads = min_u64((uint64_t)number.integer, THREADS_MAX);
    return NULL;
}

/* The options about files set members of the source's description, which checks them later. */
static const char *describe(const Question *question, const char *member, json_t *value) {
    field_put(question->job, question->description, member, value);
    return NULL;
}

static const char *read_member(Question *question, const Option *option, const char *text) {
    return describe(question, option->name, text_value(question->job, text));
}

/* Digits are a position. */
static const char *read_column(Question *question, const Option *option, const char *text) {
    Number position;
    bool is_position = number_parse(bytes_of_text(text), &position) && position.is_whole;
    json_t *column = is_position ? json_integer(position.integer) : text_value(question->job, text);
    return describe(question, strcmp(option->name, "ttl_column") == 0 ? "ttl" : option->name,
                    column);
}

static const char *read_drop_query(Question *question, const Option *option, const char *text) {
    if (strcmp(text, "all") == 0 || strcmp(text, "true") == 0)
        return describe(question, option->name, json_true());
    json_t *names = json_array();
    while (*text && job_ok(question->job)) {
        size_t size = strcspn(text, ", ");
        if (size > 0)
            list_add(question->job, names, json_stringn(text, size));
        text += size + (text[size] != '\0');
    }
    return describe(question, option->name, names);
}

static const char *read_description(Question *question, const Option *option, const char *text) {
    Job *job = question->job;
    json_t *object = document_parse(job, option_name(job, option->name).text, bytes_of_text(text));
    if (!json_is_object(object) || json_object_get(object, "file") ||
        json_object_get(object, "from"))
        return "a JSON object such as {\"time_unit\": \"ms\"}, without file or from";
    if (json_object_update(question->description, object) != 0)
        job_out_of_memory(job);
    return NULL;
}

#define AT(field) offsetof(Question, field)

const Option options[] = {
    {ABOUT_QUESTION, "current", "CONFIG",
     "what runs now: nginx.conf, redis.conf, a server's arguments, or a size", read_text,
     AT(current_given)},
    {ABOUT_QUESTION, "server", "NAME",
     "the server to advise on, such as nginx or redis (default: an ideal cache)", read_server},
    {ABOUT_QUESTION, "target", "RATE",
     "the hit rate to reach, as 0.9 or 90% (default: 90%, or review what runs now)", read_target,
     AT(target)},
    {ABOUT_QUESTION, "capacity", "SIZE", "or the size to try: 2GB, 512MiB, or a number of entries",
     read_capacity, AT(capacity)},
    {ABOUT_QUESTION, "memory_price", "N",
     "or, to find the cheapest size, the price of a GB for a month", read_number,
     AT(prices.memory)},
    {ABOUT_QUESTION, "miss_price", "N", "the price of one miss", read_number, AT(prices.miss)},
    {ABOUT_QUESTION, "missed_gb_price", "N", "the price of a GB that is missed", read_number,
     AT(prices.missed_gb)},
    {ABOUT_QUESTION, "period", "DURATION",
     "the time that the log stands for, in a cost (default: by its times)", read_duration,
     AT(prices.period)},
    {ABOUT_QUESTION, "ttl", "DURATION",
     "how long an entry lasts where the log does not say: 90s, 10m, 1h30m", read_duration, AT(ttl)},
    {ABOUT_QUESTION, "idle", "DURATION", "how long an entry lasts without a hit or a write",
     read_duration, AT(idle)},
    {ABOUT_QUESTION, "nodes", "N",
     "the caches side by side, each of the size (default: as logged, or 1)", read_nodes, AT(nodes)},
    {ABOUT_QUESTION, "routing", "NAME", "among them: round_robin, hash, client or logged",
     read_routing, AT(routing)},
    {ABOUT_QUESTION, "shield", "SIZE", "one more cache, behind them", read_shield, AT(shield)},
    {ABOUT_QUESTION, "traffic", "MULTIPLE", "of the log's rate of requests, such as 2x",
     read_traffic, AT(traffic)},
    {ABOUT_QUESTION, "bytes_per_token", "SIZE", "of an LLM's cache, for a trace of prompts",
     read_bytes, AT(bytes_per_token)},
    {ABOUT_QUESTION, "policy", "NAME", "consider only this policy, such as lru (default: the best)",
     read_text, AT(policy)},
    {ABOUT_QUESTION, "warmup", "N",
     "replay from an empty cache, and do not count the first N reads, or 10%", read_warmup,
     AT(warmup)},
    {ABOUT_QUESTION, "members", "FILE",
     "the keys that exist in the database: try a Bloom filter of them", read_text, AT(members)},
    {ABOUT_QUESTION, "server_version", "N", "that of Redis, Valkey or memcached, such as 8.2",
     read_text, AT(server_version)},
    {ABOUT_QUESTION, "evictable", "KEYS",
     "families of keys that are only a cache, as 'page:*,user:*'", read_text, AT(evictable)},
    {ABOUT_QUESTION, "cache_path", "DIR", "the folder to name in nginx's settings", read_text,
     AT(cache_path)},
    {ABOUT_QUESTION, "show_keys", NULL, "show keys whole (default: mask ids, tokens and addresses)",
     read_switch, AT(shows_keys)},

    {ABOUT_FILES, "format", "NAME",
     "combined, monitor, w3c, jsonl, csv, lines... (default: recognised)", read_member},
    {ABOUT_FILES, "log_format", "TEXT", "the nginx log_format or Apache LogFormat that wrote them",
     read_member},
    {ABOUT_FILES, "key", "COLUMN",
     "the keys, by name or by position from 1; positions alone mean no header", read_column},
    {ABOUT_FILES, "size", "COLUMN", "sizes in bytes (default: size, if there is one)", read_column},
    {ABOUT_FILES, "time", "COLUMN", "times, as numbers or dates (default: time, if there is one)",
     read_column},
    {ABOUT_FILES, "op", "COLUMN", "operations: get, set, delete... (default: op, if there is one)",
     read_column},
    {ABOUT_FILES, "ttl_column", "COLUMN", "each row's own TTL (default: ttl, if there is one)",
     read_column},
    {ABOUT_FILES, "drop_query", "NAMES", "parameters to cut from URLs, as 'utm_*,gclid', or all",
     read_drop_query},
    {ABOUT_FILES, "sample", "RATE",
     "keep only this share of the keys, as 1% (default: all that fit in memory)", read_sample,
     AT(sampling)},
    {ABOUT_FILES, "describe", "JSON",
     "any other member of a source's description: '{\"time_unit\": \"ms\"}'", read_description},

    {ABOUT_OUTPUT, "out", "DIR",
     "where to write (default: build/advice in a checkout, or ./advice)", read_text, AT(out)},

    {ABOUT_CAPTURE, "seconds", "N", "for how long to record its requests (default: 30)",
     read_seconds, AT(seconds)},
    {ABOUT_CAPTURE, "cacert", "FILE",
     "the issuer of its certificate, for TLS (default: the system's)", read_text, AT(cacert)},
    {ABOUT_CAPTURE, "cert", "FILE", "your own certificate and its key, if it asks for one",
     read_text, AT(cert)},

    {ABOUT_COMMAND, "memory", "SIZE", "the most memory to use (default: half of the machine's)",
     read_memory},
    {ABOUT_COMMAND, "threads", "N", "how many to use (default: one for each core)", read_threads},
    {ABOUT_COMMAND, "version", NULL, "print the version"},
    {ABOUT_COMMAND, "help", NULL, "print this"},
    {0},
};

Shown option_name(const Job *job, const char *name) {
    Shown shown = shown_of("%s%s", job_remedy(job, "", "--"), name);
    for (char *at = shown.text; job->host->is_command && (at = strchr(at, '_'));)
        *at = '-';
    return shown;
}

bool question_begin(Job *job, Question *question) {
    *question = (Question){job,
                           .target = 0.9,
                           .ttl = NO_TTL,
                           .idle = NO_TTL,
                           .traffic = 1,
                           .sampling.is_auto = true,
                           .out = "advice",
                           .seconds = 30};
    question->prices = (Prices){ABSENT, ABSENT, ABSENT, ABSENT};
    question->description = document_keep(job, json_object());
    return job_ok(job);
}

bool question_set(Question *question, const Option *option, const char *text) {
    Job *job = question->job;
    const char *expected = option->read(question, option, text);
    return expected ? job_fail(job, "%s must be %s, not %s", option_name(job, option->name).text,
                               expected, bytes_quote(bytes_of_text(text)).text)
                    : job_ok(job);
}

static bool check_prices(Question *question) {
    Job *job = question->job;
    Prices given = question->prices;
    question->prices = (Prices){given.memory, fmax(given.miss, 0), fmax(given.missed_gb, 0),
                                fmax(given.period, 0)};
    question->has_prices = given.memory > 0 && (given.miss > 0 || given.missed_gb > 0);
    if (question->has_prices && question->kind == QUESTION_TARGET)
        question->kind = QUESTION_COST;
    return question->has_prices ||
           fmax(fmax(given.memory, given.miss), fmax(given.missed_gb, given.period)) < 0 ||
           job_fail(job, "a cost needs two prices above 0; give %s, and %s or %s",
                    option_name(job, "memory_price").text, option_name(job, "miss_price").text,
                    option_name(job, "missed_gb_price").text);
}

/* The capacity becomes what the server's setting can say. */
static bool fit_capacity(Question *question) {
    const Server *server = question->server;
    Capacity *capacity = &question->capacity;
    if (!capacity->in_bytes || capacity->amount < server->least_size)
        return job_fail(question->job,
                        "the capacity of %s must be in bytes, such as 2GB, and at least %s",
                        server->policy.name, show_capacity(server->least_size, true).text);
    if (server->needs_whole_units)
        capacity->amount -= capacity->amount % server->size_unit;
    return true;
}

static bool read_current(Question *question, const char *log_path) {
    Job *job = question->job;
    Current *current = memory_allocate(job, 1, sizeof *current);
    if (!current ||
        !current_read(job, question->current_given, question->server, log_path, current))
        return false;
    question->current = current;
    question->server = current->server ? current->server : question->server;
    return question->kind != QUESTION_CAPACITY || question->capacity.in_bytes ||
           job_fail(job, "beside %s, the capacity must be in bytes, such as 2GB",
                    option_name(job, "current").text);
}

bool question_check_server(Question *question) {
    ServerQuestion asked = question_for_server(question);
    if (question->server && question->idle != NO_TTL)
        return job_fail(question->job,
                        "%s is for an ideal cache, as a server has its own rules; leave it out",
                        option_name(question->job, "idle").text);
    return server_check(&asked) &&
           (!question->server || question->kind != QUESTION_CAPACITY || fit_capacity(question));
}

bool question_finish(Question *question, const char *log_path) {
    return (!question->current_given || read_current(question, log_path)) &&
           check_prices(question) && question_check_server(question);
}

/* A JSON value stands for the text that the command would be given. */
static bool set_from_json(Question *question, const Option *option, json_t *value) {
    Buffer text = {.job = question->job};
    if (option->read == read_drop_query && (json_is_array(value) || json_is_boolean(value)))
        return field_put(question->job, question->description, option->name, json_incref(value));
    if (json_is_string(value))
        return question_set(question, option, json_string_value(value));
    return document_write(&text, value, JSON_REAL_PRECISION(15)) &&
           question_set(question, option, buffer_text(&text));
}

bool question_read(Job *job, json_t *object, Question *question) {
    const char *names[COUNT_OF(options)];
    size_t count = 0;
    for (; options[count].group <= ABOUT_FILES; count++)
        names[count] = options[count].name;
    if (object && !json_is_object(object))
        return job_fail(job, "options must be a JSON object such as {\"target\": 0.9}, not %s",
                        document_quote(object).text);
    if (!question_begin(job, question) || !members_check(job, "the options", object, names, count))
        return false;
    for (size_t i = 0; i < count && job_ok(job); i++)
        if (member_given(object, names[i]))
            set_from_json(question, &options[i], json_object_get(object, names[i]));
    return job_ok(job);
}

ServerQuestion question_for_server(const Question *question) {
    return (ServerQuestion){question->job,        question->server,
                            question->ttl,        question->server_version,
                            question->cache_path, member_given(question->description, "drop_query"),
                            question->current,    question->nodes};
}

json_t *question_ideal_cache(const Question *question, const char *policy) {
    return json_pack("{so, sO*, sO*}", "policy", text_value(question->job, policy), "ttl",
                     server_ttl_value(question->job, question->ttl), "idle",
                     server_ttl_value(question->job, question->idle));
}

json_t *shield_value(Capacity capacity) {
    return json_pack("{so}", "capacity",
                     capacity.in_bytes ? json_sprintf("%" PRIu64 "B", capacity.amount)
                                       : count_value(capacity.amount));
}

/* How SQL would name the same source. */
static const char *name_source(Job *job, const char *const *paths, size_t count, json_t *members) {
    Buffer text = {.job = job};
    if (count == 1 && json_object_size(members) == 0) {
        buffer_printf(&text, "file:%s", paths[0]);
        return buffer_text(&text);
    }
    json_t *files = json_array();
    for (size_t i = 0; i < count; i++)
        list_add(job, files, text_value(job, paths[i]));
    if (field_put(job, members, "file", files))
        document_write(&text, members, JSON_REAL_PRECISION(15));
    return buffer_text(&text);
}

RuleHints question_rule_hints(const Question *question) {
    const Current *current = question->current;
    CacheDescription cache = {.ttl = question->ttl};
    if (question->ttl == NO_TTL && current && current->cache)
        cache_description_read(question->job, current->cache, &cache);
    return (RuleHints){.ttl = cache.ttl == NO_TTL ? 0 : cache.ttl,
                       .is_varnish = question->server && question->server->hits_in_grace,
                       .log_format = current ? current->log_format : NULL};
}

bool question_load_files(const Question *question, const char *const *paths, size_t count,
                         AdviceInput *input) {
    Job *job = question->job;
    json_t *members = question->description;
    Description description = {.files = paths,
                               .file_count = count,
                               .sample = question->sampling,
                               .hints = question_rule_hints(question)};
    if (question->current && question->current->drops_query && !member_given(members, "drop_query"))
        describe(question, "drop_query", json_true());
    if ((sampling_is_fixed(&question->sampling) &&
         !field_put(job, members, "sample", json_real(question->sampling.rate))) ||
        !description_apply(job, members, &description) || !description_check(job, &description))
        return false;
    input->source = name_source(job, paths, count, members);
    input->samples_to_fit = description.sample.is_auto;
    return job_ok(job) &&
           trace_load_files(job, &description, question_needs(question), input->trace);
}
