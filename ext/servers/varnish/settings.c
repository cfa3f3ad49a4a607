/* {"server": "varnish", "ttl": "2m", "grace": 10, "keep": 0, "nuke_limit": 50}
 *
 * Each member is a parameter of varnishd, which the advice reads and prints as its arguments. */
#include "base/memory.h"
#include "servers/current.h"
#include "servers/varnish/varnish.h"
#include "text/units.h"

#include <inttypes.h>

typedef enum ParameterId { TTL, GRACE, KEEP, NUKE_LIMIT, PARAMETER_COUNT } ParameterId;

static const struct {
    const char *member, *name;
    double usual; /* varnishd's default */
} parameters[PARAMETER_COUNT] = {{"ttl", "default_ttl", 120},
                                 {"grace", "default_grace", 10},
                                 {"keep", "default_keep", 0},
                                 {"nuke_limit", "nuke_limit", 50}};

enum { DEFAULT_STORAGE = 100 << 20, SECONDS_MAX = 1000000000 };

static double value_of(const json_t *cache, ParameterId id) {
    const json_t *member = json_object_get(cache, parameters[id].member);
    return member ? json_number_value(member) : parameters[id].usual;
}

static bool read_members(Job *job, const json_t *object, CacheDescription *description,
                         Buffer *name) {
    double values[PARAMETER_COUNT];
    int64_t nuke_limit = (int64_t)parameters[NUKE_LIMIT].usual;
    if (!member_integer(job, object, "nuke_limit", 0, UINT32_MAX, &nuke_limit))
        return false;
    for (ParameterId id = 0; id < PARAMETER_COUNT; id++) {
        values[id] = id == NUKE_LIMIT ? (double)nuke_limit : parameters[id].usual;
        if (id != NUKE_LIMIT && !member_seconds(job, object, parameters[id].member, &values[id]))
            return false;
        if (values[id] != parameters[id].usual)
            buffer_printf(name, " %s=%s", parameters[id].member, number_format(values[id]).text);
    }
    VarnishSettings *settings = memory_allocate(job, 1, sizeof *settings);
    if (settings)
        *settings = (VarnishSettings){values[GRACE], values[KEEP], nuke_limit};
    description->settings = settings;
    description->ttl = values[TTL];
    return settings;
}

/* A Current's details: the words around the size in its first -s, such as "main=malloc," and "". */
typedef struct Storage {
    Bytes before;
    const char *after;
    unsigned count; /* of storages other than Transient */
    bool is_unlimited;
} Storage;

/* [name=]malloc[,size] or [name=]file,path,size[,...]; "default" and "umem" are as malloc. */
static bool read_storage(Job *job, const char *text, ConfigLine line, Storage *storage,
                         Current *current) {
    const char *kind = text + (text[strcspn(text, "=,")] == '=' ? strcspn(text, "=") + 1 : 0);
    const Bytes kind_name = {(const uint8_t *)kind, strcspn(kind, ",")};
    const char *comma = kind + kind_name.size;
    if (bytes_match(kind_name, "file"))
        comma += *comma ? 1 + strcspn(comma + 1, ",") : 0;
    else if (!bytes_match(kind_name, "malloc") && !bytes_match(kind_name, "default") &&
             !bytes_match(kind_name, "umem"))
        return config_refuse(job, line, "-s must name a storage such as malloc,256m");
    const char *start = comma + (*comma == ',');
    Buffer size = {.job = job};
    buffer_append(&size, (Bytes){(const uint8_t *)start, strcspn(start, ",")});
    uint64_t bytes = 0;
    if (size.size > 0 && !config_binary_size(buffer_text(&size), &bytes))
        return config_refuse(job, line, "the size in -s must be one such as 256m");
    if (strncmp(text, "Transient=", strlen("Transient=")) != 0) {
        if (storage->count++ == 0)
            *storage =
                (Storage){{(const uint8_t *)text, (size_t)(comma - text)}, start + size.size, 1};
        storage->is_unlimited |= bytes == 0;
        current->capacity = min_u64(current->capacity + bytes, INT64_MAX);
    }
    return server_add_line(job, current->settings, "-s %s", text);
}

static bool read_parameter(Job *job, ParameterId id, const char *text, ConfigLine line,
                           Current *current) {
    double value;
    if (!duration_parse(bytes_of_text(text), &value) || value > SECONDS_MAX ||
        (id == NUKE_LIMIT && value != floor(value)))
        return config_refuse(job, line,
                             id == NUKE_LIMIT ? "nuke_limit must be a whole number"
                                              : "a TTL, grace or keep must be in seconds");
    return current_set(job, current, parameters[id].member,
                       json_incref(server_ttl_value(job, value))) &&
           server_add_line(job, current->settings, "-p %s=%s", parameters[id].name, text);
}

/* From a command line, or a file that holds one, such as a systemd unit. In those the last
 * "ExecStart" or "varnishd" begins anew, as in an override or the output of ps. */
static bool read_current(ConfigReader *reader, const ConfigFile *file, Current *current) {
    Job *job = reader->job;
    Storage *storage = memory_allocate(job, 1, sizeof *storage);
    const ConfigWord *word = storage ? config_words(job, file) : NULL;
    if (!word)
        return false;
    for (const ConfigWord *each = word; each->text; each++) {
        const char *name = strstr(each->text, "varnishd");
        word = name && !name[strlen("varnishd")] ? each : word;
        if (each->starts_line && strcmp(each->text, "vcl") == 0)
            return config_refuse(
                job, each->line,
                "VCL has no size; give varnishd's arguments, such as -s malloc,256m");
    }
    for (; word->text && job_ok(job); word++) {
        const char *value;
        if ((value = config_flag(word, "-s")))
            read_storage(job, value, word->line, storage, current);
        else if ((value = config_flag(word, "-t")))
            read_parameter(job, TTL, value, word->line, current);
        for (ParameterId id = 0; (value = config_flag(word, "-p")) && id < PARAMETER_COUNT; id++) {
            const size_t length = strlen(parameters[id].name);
            if (strncmp(value, parameters[id].name, length) == 0 && value[length] == '=')
                read_parameter(job, id, value + length + 1, word->line, current);
        }
    }
    current->capacity = storage->count == 0     ? DEFAULT_STORAGE
                        : storage->is_unlimited ? 0
                                                : current->capacity;
    current->details = storage;
    return job_ok(job);
}

/* Rows whose TTL was learned to be default_ttl give it up, so that they follow the parameter. */
static bool apply_current(Job *job, const Current *current, Trace *trace) {
    const double ttl = value_of(current->cache, TTL);
    for (uint32_t i = 0; trace->ttls && i < trace->count && job_step(job, i); i++)
        trace->ttls[i] = server_ttl_is_default(trace, i, ttl) ? 0 : trace->ttls[i];
    return job_ok(job);
}

static bool check(const ServerQuestion *question) {
    return question->ttl == NO_TTL || question->ttl <= SECONDS_MAX ||
           job_fail(question->job, "ttl must be under 30 years for Varnish, not %s",
                    duration_format(question->ttl).text);
}

/* A fetch that needs more evictions than nuke_limit gives its client an error. This is enough for
 * the largest object to displace objects of a quarter of the usual size, rounded up to a power of
 * ten. */
static double ample_nuke_limit(const Trace *trace) {
    enum { SMALLEST = 512 }; /* about the least that an object takes */
    double largest = 0, log_sum = 0, count = 0;
    for (uint32_t i = 0, next_id = 0; i < trace->count; i++) {
        const bool is_first = trace->ids[i] == next_id;
        const double size =
            trace_op_at(trace, i) == OP_PASS ? 0 : (double)trace->sizes[i] + SMALLEST;
        next_id += is_first;
        largest = size > largest ? size : largest;
        log_sum += is_first && size > 0 ? log(size) : 0;
        count += is_first && size > 0;
    }
    largest *= trace->rules && trace->rules->partial_count > 0 ? 64 : 1; /* it saw only ranges */
    const double needed = count > 0 ? 4 * largest / exp(log_sum / count) : 0;
    return needed > parameters[NUKE_LIMIT].usual ? fmin(pow(10, ceil(log10(needed))), 1e9) : 0;
}

static bool list_choices(const ServerQuestion *question, ServerChoices *choices) {
    Job *job = question->job;
    const json_t *own = question->current ? question->current->cache : NULL;
    Current choice = {.cache = document_keep(job, own ? json_deep_copy(own)
                                                      : json_pack("{ss}", "server", "varnish"))};
    const double ttl =
        question->ttl != NO_TTL || own ? question->ttl : server_default_ttl(question->trace);
    const double nuke_limit = ample_nuke_limit(question->trace);
    if (ttl != NO_TTL)
        current_set(job, &choice, "ttl", json_incref(server_ttl_value(job, ttl)));
    if (nuke_limit > value_of(own, NUKE_LIMIT))
        current_set(job, &choice, "nuke_limit", json_integer((json_int_t)nuke_limit));
    return server_add_choice(job, choices, "varnish", json_incref(choice.cache));
}

static bool list_changes(const ServerQuestion *question, const json_t *cache, uint64_t capacity,
                         ServerChoices *changes) {
    (void)capacity;
    const double ttl = 2 * value_of(cache, TTL);
    return ttl == 0 ||
           server_add_choice(question->job, changes, "ttl",
                             json_pack("{sO}", "ttl", server_ttl_value(question->job, ttl)));
}

/* The statement of vcl_recv that cuts these parameters from a URL, or with `true` its query. */
static const char *cut_parameters(Job *job, const json_t *names) {
    Buffer text = {.job = job};
    if (json_is_true(names))
        return "set req.url = regsub(req.url, \"[?].*\", \"\");";
    buffer_append_text(&text, "set req.url = regsub(regsuball(req.url, \"(?<=[?&])(?:");
    server_append_parameters(&text, names);
    buffer_append_text(&text, ")(?:=[^&]*)?(?:&|$)\", \"\"), \"[?&]$\", \"\");");
    return buffer_text(&text);
}

/* A family's name, less any host, as a regular expression for req.url. */
static const char *url_pattern(Job *job, const char *paths) {
    const char *path = strstr(paths, "://") ? strstr(paths, "://") + strlen("://") : paths;
    Buffer text = {.job = job};
    for (path += strcspn(path, "/"); *path; path++)
        buffer_printf(&text,
                      *path == '*'                          ? ".%c"
                      : strchr(NAME_CHARACTERS "/-", *path) ? "%c"
                                                            : "\\x%02x",
                      (uint8_t)*path);
    return buffer_text(&text);
}

static bool write_site_change(const ServerQuestion *question, SiteChange *change) {
    Job *job = question->job;
    if (change->kind != SITE_DROP_QUERY && change->kind != SITE_NO_BYPASS)
        return true;
    change->instruction = "Put this at the start of vcl_recv.";
    if (change->kind == SITE_DROP_QUERY)
        return server_add_line(job, change->lines, "%s", cut_parameters(job, change->parameters));
    return server_add_line(job, change->lines,
                           "if (req.url ~ \"^%s([?]|$)\") { unset req.http.Cookie; }",
                           url_pattern(job, change->paths));
}

static bool write_settings(const ServerQuestion *question, const json_t *cache, uint64_t capacity,
                           json_t *settings, json_t *notes) {
    Job *job = question->job;
    const json_t *own = question->current ? question->current->cache : NULL;
    const Storage *storage = own ? question->current->details : NULL;
    const Storage usual = {bytes_of_text("malloc"), ""};
    storage = storage && storage->count > 0 ? storage : &usual;
    server_add_line(job, settings, "-s %.*s,%s%s", (int)storage->before.size, storage->before.data,
                    size_setting(capacity, "kmg", "").text, storage->after);
    for (ParameterId id = 0; id < PARAMETER_COUNT; id++)
        if (json_object_get(cache, parameters[id].member))
            server_add_line(job, settings, "-p %s=%s", parameters[id].name,
                            number_format(value_of(cache, id)).text);
    server_add_line(job, notes, "Give these to varnishd. A restart empties its cache.");
    if (storage->count > 1)
        server_add_line(job, notes, "The size is that of all your %u storages together.",
                        storage->count);
    if (own && value_of(cache, TTL) > value_of(own, TTL))
        server_add_line(job, notes,
                        "default_ttl rises from %s, so answers without caching headers are %s.",
                        duration_format(value_of(own, TTL)).text,
                        value_of(own, TTL) > 0 ? "served for longer" : "stored, private or not");
    if (value_of(cache, NUKE_LIMIT) > value_of(own, NUKE_LIMIT))
        server_add_line(job, notes,
                        "With a lower nuke_limit, the largest objects can fail with a 503.");
    if (server_drops_query(question->drop_query))
        server_add_line(job, notes, "The promise needs this at the start of vcl_recv: %s",
                        cut_parameters(job, question->drop_query));
    return job_ok(job);
}

static const char *const members[] = {"server", "ttl", "grace", "keep", "nuke_limit", "name"};
static const char *const signs[] = {"varnishd", "malloc,", "default_ttl", "vcl_recv", NULL};

/* varnishncsa cannot log whether there was a cookie without its value, but the handling shows that.
 */
static const char *const logging_lines[] = {
    "varnishncsa -F '%h %l %u %t \"%r\" %s %b \"%{Referer}i\" \"%{User-agent}i\" "
    "%{Varnish:handling}x "
    "\"%{Cache-Control}o\" \"%{Expires}o\" \"%{Vary}o\" %{Content-Length}o \"%{Content-Range}o\"'",
    NULL};

const Server varnish_server = {
    .policy = {.name = "varnish",
               .replayer = &varnish_replayer,
               .is_server = true,
               .honours_age = true},
    .members = members,
    .member_count = COUNT_OF(members),
    .read = read_members,
    .title = "Varnish",
    .peak_words = "With what Varnish keeps for each object, its cache's memory peaks at",
    .is_web = true,
    .hits_in_grace = true,
    .logging_lines = logging_lines,
    .size_unit = 1 << 10,
    .least_size = 1 << 20,
    .signs = signs,
    .read_current = read_current,
    .apply_current = apply_current,
    .check = check,
    .list_choices = list_choices,
    .list_changes = list_changes,
    .write_settings = write_settings,
    .write_site_change = write_site_change,
};
