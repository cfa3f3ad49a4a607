/* Some are known by name. Any other must show itself in the log: nearly every request gives it a
 * new value, as a timestamp or a visitor's id would, and yet the answer's size stays the same. */
#include "advice/findings/parameters.h"

#include "advice/fields.h"
#include "base/hash.h"
#include "base/memory.h"
#include "source/input/scan.h"
#include "text/mask.h"

/* These only say where a visitor came from. */
static const char *const tracking_names[] = {
    "utm_*",  "gclid",  "gbraid", "wbraid", "dclid", "gad_source", "srsltid", "fbclid", "msclkid",
    "ttclid", "twclid", "yclid",  "igshid", "_ga",   "_gl",        "mc_cid",  "mc_eid"};

enum {
    NAME_SIZE_MAX = 24,
    ROWS_MAX = 1 << 18, /* at the log's start, in which the others are looked for */
    SIBLING_SLOTS = 1 << 14,
    COMPARISONS_MIN = 20,
    SIZES_MIN = 4,
};

typedef struct Parameter {
    char name[NAME_SIZE_MAX + 1];
    uint32_t reads, first_reads;
    uint32_t same_sizes, other_sizes; /* against a URL that differs in this parameter alone */
    uint64_t sizes_seen;              /* a bit for a hash of each size that was the same */
} Parameter;

/* The latest URL that hashes to a slot, once a parameter is left out. */
typedef struct Sibling {
    uint64_t hash;
    int64_t size;
} Sibling;

typedef struct Survey {
    Parameter parameters[PARAMETERS_MAX - COUNT_OF(tracking_names)];
    size_t count;
    Sibling siblings[SIBLING_SLOTS];
} Survey;

/* The place of a name in `tracking_names`, or -1. */
static int find_tracking_name(Bytes name) {
    for (int i = 0; i < (int)COUNT_OF(tracking_names); i++) {
        const size_t size = strcspn(tracking_names[i], "*");
        if ((tracking_names[i][size] ? name.size >= size : name.size == size) &&
            memcmp(name.data, tracking_names[i], size) == 0)
            return i;
    }
    return -1;
}

/* A cache that ignored a signature would serve anyone what only its holder may see. */
static bool may_be_dropped(const char *name) {
    static const char *const secrets[] = {"sig",    "token", "key",  "auth", "expir",
                                          "policy", "hmac",  "hash", "cred", "secret",
                                          "pass",   "sess",  "sid",  "md5",  "jwt"};
    for (size_t i = 0; i < COUNT_OF(secrets); i++)
        if (strcasestr(name, secrets[i]))
            return false;
    const Masked masked = mask_key(bytes_of_text(name), false);
    return !strpbrk(name, "*,") && bytes_equal(masked_bytes(&masked), bytes_of_text(name));
}

/* NULL if the name is an odd one, or there are too many. */
static Parameter *find_parameter(Survey *survey, Bytes name) {
    for (size_t i = 0; i < survey->count; i++)
        if (scan_is(name, survey->parameters[i].name))
            return &survey->parameters[i];
    for (size_t i = 0; i < name.size; i++)
        if (name.data[i] <= ' ' || name.data[i] > '~')
            return NULL;
    if (name.size == 0 || name.size > NAME_SIZE_MAX ||
        survey->count == COUNT_OF(survey->parameters))
        return NULL;
    memcpy(survey->parameters[survey->count].name, name.data, name.size);
    return &survey->parameters[survey->count++];
}

static void compare_with_sibling(Survey *survey, Parameter *parameter, uint64_t hash,
                                 int64_t size) {
    Sibling *sibling = &survey->siblings[hash % SIBLING_SLOTS];
    if (sibling->hash == hash) {
        parameter->same_sizes += sibling->size == size;
        parameter->other_sizes += sibling->size != size;
        parameter->sizes_seen |= (uint64_t)(sibling->size == size) << hash_mix((uint64_t)size) % 64;
    }
    *sibling = (Sibling){hash, size};
}

static void survey_row(Survey *survey, const Trace *trace, uint32_t position, bool is_first) {
    const Bytes url = dictionary_key(&trace->keys, trace->ids[position]);
    Bytes query = url;
    scan_take_cell(&query, '?');
    query = scan_take_cell(&query, '#');
    while (query.size > 0) {
        Bytes value = scan_take_cell(&query, '&');
        const uint8_t *end = value.data + value.size;
        const Bytes name = scan_take_cell(&value, '=');
        Parameter *parameter = find_tracking_name(name) < 0 ? find_parameter(survey, name) : NULL;
        if (!parameter)
            continue;
        parameter->reads++;
        parameter->first_reads += is_first;
        const Bytes before = {url.data, (size_t)(name.data + name.size - url.data)};
        const Bytes after = bytes_after(url, (size_t)(end - url.data));
        if (is_first && !trace_size_is_filled(trace, position))
            compare_with_sibling(survey, parameter, hash_mix(hash_xxh3(before)) ^ hash_xxh3(after),
                                 trace->sizes[position]);
    }
}

/* Sizes tell nothing where all the answers have one size anyway. */
static bool changes_nothing(const Parameter *parameter) {
    return parameter->same_sizes >= COMPARISONS_MIN &&
           parameter->other_sizes <= parameter->same_sizes / 20 &&
           __builtin_popcountll(parameter->sizes_seen) >= SIZES_MIN &&
           parameter->first_reads >= 0.9 * parameter->reads && may_be_dropped(parameter->name);
}

static bool add_idle_parameters(Job *job, const Trace *trace, json_t *names) {
    Survey *survey = memory_allocate(job, 1, sizeof *survey);
    const uint32_t rows = (uint32_t)min_u64(trace->count, ROWS_MAX);
    for (uint32_t i = 0, next_id = 0; survey && i < rows && job_step(job, i); i++) {
        const bool is_first = trace->ids[i] == next_id;
        next_id += is_first;
        if (trace_op_at(trace, i) == OP_GET)
            survey_row(survey, trace, i, is_first);
    }
    for (size_t i = 0; survey && i < survey->count; i++)
        if (changes_nothing(&survey->parameters[i]))
            list_add(job, names, json_string(survey->parameters[i].name));
    memory_free(job, survey);
    return job_ok(job);
}

json_t *parameters_to_drop(Job *job, const Trace *trace) {
    bool is_used[COUNT_OF(tracking_names)] = {0};
    bool has_queries = false;
    for (KeyId id = 0; id < trace->keys.count && job_step(job, id); id++) {
        Bytes query = dictionary_key(&trace->keys, id);
        scan_take_cell(&query, '?');
        has_queries |= query.size > 0;
        while (query.size > 0) {
            Bytes parameter = scan_take_cell(&query, '&');
            const int place = find_tracking_name(scan_take_cell(&parameter, '='));
            if (place >= 0)
                is_used[place] = true;
        }
    }
    json_t *names = document_keep(job, json_array());
    for (size_t i = 0; names && i < COUNT_OF(tracking_names); i++)
        if (is_used[i])
            list_add(job, names, json_string(tracking_names[i]));
    if (has_queries && trace->sizes && job_ok(job))
        add_idle_parameters(job, trace, names);
    return names;
}
