/* Changes that clearly help the chosen cache in the same room, the largest gain first. */
#include "advice/finding.h"
#include "source/query_filter.h"

#include <stdlib.h>

/* Parameters that only say where a visitor came from. */
static const char *const tracking_names[] = {
    "utm_*",  "gclid",  "gbraid", "wbraid", "dclid", "gad_source", "srsltid", "fbclid", "msclkid",
    "ttclid", "twclid", "yclid",  "igshid", "_ga",   "_gl",        "mc_cid",  "mc_eid"};

enum { TRIALS_MAX = SERVER_CHOICES_MAX + 2, SIZE_SAMPLES = 1000 };

typedef struct Trial {
    const char *change;
    json_t *members; /* those that it sets in the cache's description, or in the source's */
    Candidate *cache;
    uint64_t capacity;
    Totals totals;
} Trial;

typedef struct Trials {
    const ServerQuestion *asked;
    Workload *workload;
    Found chosen;
    Trial each[TRIALS_MAX];
    size_t count;
} Trials;

/* Takes over the reference to `members`. The cache is the chosen one until it is changed. */
static Trial *add_trial(Trials *trials, const char *change, json_t *members) {
    Trial *trial = &trials->each[trials->count++];
    *trial = (Trial){change, document_keep(trials->workload->job, members),
                     trials->chosen.candidate, trials->chosen.capacity};
    return trial;
}

static Trial *change_cache(Trials *trials, const char *change, json_t *members) {
    Trial *trial = add_trial(trials, change, members);
    json_t *changed = document_keep(trials->workload->job, json_deep_copy(trial->cache->json));
    bool is_changed = json_object_update(changed, trial->members) == 0;
    trial->cache =
        candidate_create(trials->workload->job, change, is_changed ? json_incref(changed) : NULL,
                         trial->cache->in_bytes);
    return trial;
}

static void plan_longer_ttl(Trials *trials) {
    double ttl = 2 * trials->asked->ttl;
    if (ttl > 0 && ttl != NO_TTL && !(trials->asked->server && trials->asked->server->is_web))
        change_cache(trials, "ttl", json_pack("{so}", "ttl", seconds_value(ttl)));
}

/* The filter has 2 bytes for each object that the cache holds, and takes them from its room. */
static void plan_admission(Trials *trials) {
    const Workload *workload = trials->workload;
    bool in_bytes = trials->chosen.candidate->in_bytes;
    uint64_t capacity = trials->chosen.capacity;
    uint64_t keys = workload->keys;
    uint64_t objects = in_bytes ? capacity / max_u64(1, workload->bytes / keys) : capacity;
    uint64_t filter = grid_round_from(DECIMAL_GRID, max_u64(2 * min_u64(objects, keys), 100));
    change_cache(trials, "min_uses", json_pack("{si}", "min_uses", 2));
    if (!in_bytes || filter < capacity)
        change_cache(trials, "doorkeeper", json_pack("{so}", "doorkeeper", count_value(filter)))
            ->capacity -= in_bytes ? filter : 0;
}

static int compare_sizes(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* Limits that turn away about a tenth of the requests, and about a hundredth. */
static void plan_size_limits(Trials *trials) {
    const Trace *trace = trials->workload->trace;
    int64_t sizes[SIZE_SAMPLES];
    for (uint64_t i = 0; i < SIZE_SAMPLES; i++)
        sizes[i] = trace->sizes[i * trace->count / SIZE_SAMPLES];
    qsort(sizes, SIZE_SAMPLES, sizeof *sizes, compare_sizes);
    for (size_t above = SIZE_SAMPLES / 100; above <= SIZE_SAMPLES / 10; above *= 10) {
        uint64_t limit = grid_round_from(DECIMAL_GRID, (uint64_t)sizes[SIZE_SAMPLES - above]);
        change_cache(trials, "max_object", json_pack("{so}", "max_object", count_value(limit)));
    }
}

static void plan_server_changes(Trials *trials) {
    ServerChoices changes = {0};
    trials->asked->server->list_changes(trials->asked, trials->chosen.candidate->json,
                                        trials->chosen.capacity, &changes);
    for (size_t i = 0; i < changes.count && job_ok(trials->workload->job); i++)
        change_cache(trials, changes.labels[i], json_incref(changes.members[i]));
}

static bool try_changed_caches(Trials *trials) {
    const Server *server = trials->asked->server;
    plan_longer_ttl(trials);
    if (!server)
        plan_admission(trials);
    if (!server && trials->chosen.candidate->in_bytes)
        plan_size_limits(trials);
    if (server && server->list_changes)
        plan_server_changes(trials);
    Probe probes[TRIALS_MAX];
    for (size_t i = 0; i < trials->count; i++)
        probes[i] = (Probe){trials->each[i].cache, trials->each[i].capacity};
    if (!job_ok(trials->workload->job) || !replay_each(trials->workload, probes, trials->count))
        return false;
    for (size_t i = 0; i < trials->count; i++)
        trials->each[i].totals = *candidate_totals(probes[i].candidate, probes[i].capacity);
    return true;
}

/* Whether a query has a parameter of this name, in which a final * stands for anything. */
static bool has_parameter(Bytes query, const char *name) {
    size_t size = strcspn(name, "*");
    for (size_t i = 0; i + size < query.size; i++)
        if ((query.data[i] == '?' || query.data[i] == '&') &&
            memcmp(query.data + i + 1, name, size) == 0 &&
            (name[size] == '*' || i + size + 1 == query.size || query.data[i + size + 1] == '='))
            return true;
    return false;
}

static size_t find_tracking_names(const Workload *workload, const char **names) {
    const Dictionary *keys = &workload->trace->keys;
    bool is_used[COUNT_OF(tracking_names)] = {0};
    for (KeyId id = 0; id < keys->count && job_step(workload->job, id); id++) {
        Bytes key = dictionary_key(keys, id);
        const uint8_t *mark = memchr(key.data, '?', key.size);
        for (size_t i = 0; mark && i < COUNT_OF(tracking_names); i++)
            is_used[i] = is_used[i] || has_parameter(bytes_after(key, (size_t)(mark - key.data)),
                                                     tracking_names[i]);
    }
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(tracking_names); i++)
        if (is_used[i])
            names[count++] = tracking_names[i];
    return count;
}

/* Left out where rows take TTLs or sizes from others in ways that merging keys would change, and
 * from a sample, which has only some of the keys that would merge. */
static bool try_dropping_parameters(Trials *trials) {
    Job *job = trials->workload->job;
    Trace *trace = trials->workload->trace;
    if (trace->ttls || trace->reading.fills > 0 || trace->sample)
        return true;
    const char *names[COUNT_OF(tracking_names)];
    QueryFilter filter = {.names = names, .count = find_tracking_names(trials->workload, names)};
    if (filter.count == 0)
        return job_ok(job);
    json_t *list = json_array();
    for (size_t i = 0; i < filter.count; i++)
        list_add(job, list, json_string(names[i]));
    Trial *trial = add_trial(trials, "drop_query", json_pack("{so}", "drop_query", list));
    Workload filtered;
    Candidate cache = {.cache = trial->cache->cache, .in_bytes = trial->cache->in_bytes};
    return job_ok(job) && trace_drop_query(job, trace, &filter) &&
           workload_open(job, trace, trials->workload->warmup, &filtered) &&
           replay_one(&filtered, &cache, trial->capacity, &trial->totals);
}

static json_t *trial_value(const Trial *trial, uint64_t base_hits) {
    const Totals *totals = &trial->totals;
    uint64_t bytes = totals->has_bytes ? totals->bytes : 0;
    return object_value((Field[]){
        {"change", json_string(trial->change)},
        {"description", json_incref(trial->members)},
        {"cache", json_incref(trial->cache->json)},
        {"capacity", count_value(trial->capacity)},
        {"hit_rate", rate_value(totals->hits, totals->accesses)},
        {"byte_hit_rate", rate_value(bytes - totals->missed_bytes, bytes)},
        {"gain", rate_value(totals->hits - base_hits, totals->accesses)},
        {0},
    });
}

static bool measure(Study *study) {
    Workload *workload = study->workload;
    Found chosen = study->answer.chosen;
    json_t *list = json_array();
    if (!study_put(study, "what_if", list) || !answer_names_a_cache(&study->answer))
        return job_ok(study->job);
    Trials trials = {&study->answer.server, workload, chosen};
    if (!try_changed_caches(&trials) || !try_dropping_parameters(&trials))
        return false;
    uint64_t base_hits = candidate_hits(chosen.candidate, chosen.capacity);
    for (;;) {
        Trial best = {0};
        for (const Trial *trial = trials.each; trial < trials.each + trials.count; trial++)
            best = trial->totals.hits > best.totals.hits ? *trial : best;
        if (!is_clear_gain(workload, base_hits, best.totals.hits))
            return job_ok(workload->job);
        list_add(workload->job, list, trial_value(&best, base_hits));
        /* Only the best of each kind of change is given. */
        for (Trial *trial = trials.each; trial < trials.each + trials.count; trial++)
            if (strcmp(trial->change, best.change) == 0)
                trial->totals.hits = 0;
    }
}

static void say_parameters(View names, Buffer *text) {
    buffer_append_text(text, "Dropping ");
    for (size_t i = 0; i < list_size(names); i++)
        buffer_printf(text, "%s%s", joint(i, list_size(names)), list_text(names, i));
    buffer_append_text(text, " from the keys");
}

static void say_change(View change, Buffer *text) {
    View members = view_object(change, "description");
    if (view_says(change, "change", "drop_query"))
        say_parameters(view_list(members, "drop_query"), text);
    else if (view_says(change, "change", "ttl"))
        buffer_printf(
            text, "A TTL of %s",
            duration_format(view_real(members, view_has(members, "valid") ? "valid" : "ttl")).text);
    else if (view_says(change, "change", "min_uses"))
        buffer_append_text(text, "Storing a key only from its second read");
    else if (view_says(change, "change", "doorkeeper"))
        buffer_printf(text, "A Bloom filter of %s that keeps out first reads",
                      show_capacity(view_count(members, "doorkeeper"), true).text);
    else
        buffer_printf(text,
                      view_says(change, "change", "item_size")
                          ? "Allowing items of up to %s with -I"
                          : "Storing no object over %s",
                      show_capacity(view_count(members, "max_object"), true).text);
}

static void say_what_if(View advice, Buffer *text) {
    View changes = view_list(advice, "what_if");
    for (size_t i = 0; i < list_size(changes); i++) {
        View change = list_object(changes, i);
        say_change(change, next_sentence(text));
        buffer_printf(text, " adds %s.", show_points(view_rate(change, "gain")).text);
    }
}

static void draw(View advice, Buffer *html) {
    View changes = view_list(advice, "what_if");
    if (list_size(changes) == 0)
        return;
    buffer_append_text(html, "<h2>What would help</h2>\n<table class=\"changes\">\n"
                             "<tr><th>In the same room<th>Hit rate<th>Gain\n");
    for (size_t i = 0; i < list_size(changes); i++) {
        View change = list_object(changes, i);
        buffer_append_text(html, "<tr>");
        html_words(html, change, "td", say_change);
        buffer_printf(html, "<td>%s<td><b>%s</b>\n",
                      show_percent(view_rate(change, "hit_rate")).text,
                      show_points(view_rate(change, "gain")).text);
    }
    buffer_append_text(html, "</table>\n");
}

const Finding what_if_finding = {{"what_if"}, measure, say_what_if, "What if", .draw = draw};
