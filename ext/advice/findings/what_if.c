/* Changes that clearly help the cache in the same room: to the cache itself, and to the site that
 * it stands before. Each is replayed, and the one that spares the origin most comes first. */
#include "advice/findings/outcomes.h"
#include "advice/findings/site_changes.h"

#include <stdlib.h>

enum {
    TRIALS_MAX = SERVER_CHOICES_MAX + 2 + SITE_CHANGES_MAX,
    SIZE_SAMPLES = 1000,
    SHOWN_ON_SCREEN = 3
};

typedef struct Trial {
    const char *change;
    json_t *members; /* those that it sets in the cache's description, or in the source's */
    Candidate *cache;
    uint64_t capacity;
    SiteChange *site; /* NULL if it changes the cache */
    Totals totals;
    double worth; /* its rank; 0 if it is not to be given */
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
    Job *job = trials->workload->job;
    const Candidate *chosen = trials->chosen.candidate;
    Trial *trial = add_trial(trials, change, members);
    json_t *changed = document_keep(job, json_deep_copy(chosen->json));
    bool is_changed = json_object_update(changed, trial->members) == 0;
    Candidate *cold =
        candidate_create(job, change, is_changed ? json_incref(changed) : NULL, chosen->in_bytes);
    trial->cache = cold ? candidate_running(job, cold, chosen->history) : NULL;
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

/* In a job of its own, which takes the changed trace with it when it ends. */
static bool try_changed_site(Trials *trials, SiteChange *change) {
    const Workload *workload = trials->workload;
    json_t *members =
        change->parameters ? json_pack("{sO}", "drop_query", change->parameters) : json_object();
    Trial *trial = add_trial(trials, site_change_names[change->kind], members);
    trial->site = change;
    Setup setup = candidate_setup(trial->cache, trial->capacity);
    Job own;
    Trace changed;
    job_begin_child(&own, workload->job, true);
    const Totals *totals = site_change_apply(&own, workload->trace, change, &changed)
                               ? sweep(&own, &changed, &setup, 1, workload->warmup)
                               : NULL;
    trial->totals = totals ? *totals : (Totals){0};
    memory_free_all(&own);
    return job_adopt(workload->job, &own);
}

/* Shares of what the origin had to serve. */
static double requests_saved(const Totals *before, const Totals *after) {
    return ((double)after->hits - (double)before->hits) /
           (double)max_u64(before->accesses - before->hits, 1);
}

static double bytes_saved(const Totals *before, const Totals *after) {
    return ((double)before->missed_bytes - (double)after->missed_bytes) /
           (double)max_u64(before->missed_bytes, 1);
}

/* Bytes count as much as requests where the log shows a web cache's rules. */
static double worth_of(const Workload *workload, const Totals *before, const Totals *after) {
    const double bytes = workload->trace->rules ? bytes_saved(before, after) : 0;
    const bool saves_bytes =
        bytes >= 0.02 && after->hits > before->hits && !workload->trace->sample;
    return saves_bytes || is_clear_gain(workload, before->hits, after->hits)
               ? requests_saved(before, after) + fmax(bytes, 0)
               : 0;
}

static json_t *trial_value(const Study *study, const Trial *trial, const Totals *before) {
    const Totals *totals = &trial->totals;
    uint64_t bytes = totals->has_bytes ? totals->bytes : 0;
    SiteChange *site = trial->site;
    if (site && !site_change_write(study, site))
        return NULL;
    const Family *family = site ? site->family : NULL;
    return object_value((Field[]){
        {"change", json_string(trial->change)},
        {"family", family ? family_name_value(study, family) : json_null()},
        {"ttl", site && site->ttl > 0 ? seconds_value(site->ttl) : json_null()},
        {"description", json_incref(trial->members)},
        {"cache", json_incref(trial->cache->json)},
        {"capacity", count_value(trial->capacity)},
        {"hit_rate", rate_value(totals->hits, totals->accesses)},
        {"byte_hit_rate", rate_value(bytes - totals->missed_bytes, bytes)},
        {"gain", rate_value(totals->hits - before->hits, totals->accesses)},
        {"requests_saved", share_value(requests_saved(before, totals))},
        {"bytes_saved", bytes > 0 ? share_value(bytes_saved(before, totals)) : json_null()},
        {"instruction", text_value(study->job, site ? site->instruction : NULL)},
        {"lines", site ? json_incref(site->lines) : json_array()},
        {"risk", text_value(study->job, site ? site_change_risk(site) : NULL)},
        {0},
    });
}

static bool measure(Study *study) {
    Workload *workload = study->workload;
    Found subject = study_subject(study);
    json_t *list = json_array();
    if (!study_put(study, "what_if", list) || !subject.candidate)
        return job_ok(study->job);
    Trials trials = {&study->answer.server, workload, subject};
    SiteChanges site;
    if ((answer_names_a_cache(&study->answer) && !try_changed_caches(&trials)) ||
        !site_changes_plan(study, &site))
        return false;
    for (size_t i = 0; i < site.count; i++)
        if (!try_changed_site(&trials, &site.each[i]))
            return false;
    const Totals before = *candidate_totals(subject.candidate, subject.capacity);
    Trial *const end = trials.each + trials.count;
    for (Trial *trial = trials.each; trial < end; trial++)
        trial->worth = worth_of(workload, &before, &trial->totals);
    while (job_ok(study->job)) {
        Trial best = {0};
        for (const Trial *trial = trials.each; trial < end; trial++)
            best = trial->worth > best.worth ? *trial : best;
        if (best.worth == 0)
            break;
        list_add(study->job, list, trial_value(study, &best, &before));
        /* Only the best of each kind of change to the cache is given. */
        for (Trial *trial = trials.each; trial < end; trial++)
            if (trial->site == best.site && strcmp(trial->change, best.change) == 0)
                trial->worth = 0;
    }
    return job_ok(study->job);
}

static void say_parameters(View names, Buffer *text) {
    buffer_append_text(text, "Dropping ");
    for (size_t i = 0; i < list_size(names); i++)
        buffer_printf(text, "%s%s", joint(i, list_size(names)), list_text(names, i));
    buffer_append_text(text, " from the keys");
}

static void say_family_change(View change, Buffer *text) {
    Quoted family = quote(view_text(change, "family"));
    if (view_has(change, "ttl"))
        buffer_printf(text, "%s %s for %s",
                      view_says(change, "change", "store") ? "Storing" : "Keeping", family.text,
                      duration_format(view_real(change, "ttl")).text);
    else
        buffer_printf(text,
                      view_says(change, "change", "no_bypass")
                          ? "Serving %s from the cache to every visitor"
                          : "Storing all of %s, of which some paths are refused,",
                      family.text);
}

static void say_change(View change, Buffer *text) {
    View members = view_object(change, "description");
    if (view_has(change, "family"))
        say_family_change(change, text);
    else if (view_says(change, "change", "no_vary"))
        buffer_append_text(text, "Keeping one copy for all browsers");
    else if (view_says(change, "change", "drop_query"))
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

static void say_gain(View change, Buffer *text) {
    say_change(change, next_sentence(text));
    buffer_printf(text, " adds %s", show_points(view_rate(change, "gain")).text);
    if (view_has(change, "risk")) {
        buffer_printf(text, ", and spares the origin %s of its requests",
                      show_percent(view_rate(change, "requests_saved")).text);
        if (view_has(change, "bytes_saved") && view_number(change, "bytes_saved") > 0)
            buffer_printf(text, " and %s of its bytes",
                          show_percent(view_rate(change, "bytes_saved")).text);
    }
    buffer_append_byte(text, '.');
}

static void say_how(View change, Buffer *text) {
    if (!view_has(change, "risk"))
        return;
    buffer_printf(next_sentence(text), "Risk: %s %s", view_text(change, "risk"),
                  view_text(change, "instruction"));
    say_each(change, "lines", "\t", text);
}

static void say_what_if(View advice, Buffer *text) {
    View changes = view_list(advice, "what_if");
    for (size_t i = 0; i < list_size(changes); i++) {
        View change = list_object(changes, i);
        if (i >= SHOWN_ON_SCREEN && view_has(advice, "families")) {
            buffer_printf(next_sentence(text), "The page has %s more.",
                          show_count(list_size(changes) - i).text);
            break;
        }
        say_gain(change, text);
        say_how(change, text);
    }
}

static void draw(View advice, Buffer *html) {
    View changes = view_list(advice, "what_if");
    for (size_t i = 0; i < list_size(changes); i++) {
        buffer_append_text(html, i == 0 ? "<h2>What would help</h2>\n<ol>\n<li>" : "<li>");
        html_words(html, list_object(changes, i), "p", say_gain);
        html_words(html, list_object(changes, i), "p class=\"note\"", say_how);
        buffer_append_text(html, i + 1 == list_size(changes) ? "</ol>\n" : "");
    }
}

const Finding what_if_finding = {
    {"what_if"}, measure, say_what_if, "What if", .begins_paragraph = true, .draw = draw};
