/* The families of keys in Redis or memcached: which are cache, what each takes, how it fares, and
 * what the advised size would cost those that are durable. */
#include "advice/findings/outcomes.h"
#include "base/memory.h"

enum { FAMILIES_LISTED = 30, FAMILIES_NAMED = 4 };

/* One replay's results for a family. */
typedef struct Fate {
    uint64_t hits, evicted_keys;
} Fate;

/* By family. All are 0 if there is no such cache. */
static Fate *replay_families(const Study *study, Found cache) {
    Trace *trace = study->workload->trace;
    const KeyFamilies *families = trace->key_families;
    Fate *fates = memory_allocate(study->job, families->count, sizeof *fates);
    if (!fates || !cache.candidate)
        return fates;
    Job own;
    job_begin_child(&own, study->job, true);
    Setup setup = candidate_setup(cache.candidate, cache.capacity);
    Run *run = !setup_prepare(study->job, &setup, trace) ? NULL
               : setup.history                           ? running_start(&own, &setup, trace, false)
                                                         : run_start(&own, &setup, trace);
    while (run && run->position < trace->count && job_advance(&own, SPAN_MAX)) {
        const Span span = run_span(run, trace->count);
        for (uint32_t i = span.begin; i < span.end; i++)
            fates[families->family_of[trace->ids[i]]].hits +=
                span.outcomes[i - span.begin] == OUTCOME_HIT;
    }
    for (KeyId id = 0; run && id < trace->keys.count; id++)
        fates[families->family_of[id]].evicted_keys +=
            cache_look_up(&run->cache, id) == OUTCOME_EVICTED;
    memory_free_all(&own);
    return job_adopt(study->job, &own) ? fates : NULL;
}

static json_t *family_value(const Study *study, const KeyFamily *family, Fate now, Fate advised) {
    const Trace *trace = study->workload->trace;
    const bool is_observed = trace_evidence_level(trace) != EVIDENCE_NONE &&
                             !(trace_census(trace) && trace_census(trace)->has_made_up_reads);
    const uint64_t lost = advised.evicted_keys - min_u64(now.evicted_keys, advised.evicted_keys);
    return object_value((Field[]){
        {"family", json_string(family->name)},
        {"kind", json_string(key_kind_names[family->kind])},
        {"keys", count_value(trace_scale_up(trace, family->keys))},
        {"bytes", count_value(trace_scale_up(trace, key_family_memory(family)))},
        {"reads", count_value(trace_scale_up(trace, family->reads))},
        {"observed_hit_rate", is_observed ? rate_value(family->hits, family->reads) : json_null()},
        {"hit_rate", answer_names_a_cache(&study->answer) ? rate_value(advised.hits, family->reads)
                                                          : json_null()},
        {"ttl", family->ttl > 0 ? seconds_value(round_to_digits(family->ttl, 3)) : json_null()},
        {"lost_keys", count_value(family->kind == KEYS_DURABLE ? trace_scale_up(trace, lost) : 0)},
        {0},
    });
}

/* Its share of the memory and of the reads. Durable families come first, so that none is cut. */
static double weight_of(const KeyFamily *family, const Workload *workload) {
    return (family->kind == KEYS_DURABLE && family->has_durable_name ? 2 : 0) +
           (double)family->bytes / fmax((double)workload->bytes, 1) +
           (double)family->reads / (double)workload->counted;
}

static void warn_of_losses(const Study *study, const json_t *families) {
    const json_t *family;
    size_t i, named = 0;
    json_array_foreach(families, i, family) {
        const uint64_t lost = (uint64_t)json_integer_value(json_object_get(family, "lost_keys"));
        if (lost > 0 && named++ < FAMILIES_NAMED)
            study_warn(study, json_sprintf(
                                  "At this size about %s of %s would be evicted, and that family "
                                  "is not known to be a cache. Move it elsewhere first, or if it "
                                  "is one, say so with %s.",
                                  show_counted(lost, "key", "keys").text,
                                  quote(json_string_value(json_object_get(family, "family"))).text,
                                  option_name(study->job, "evictable").text));
    }
}

static bool measure(Study *study) {
    const KeyFamilies *families = study->workload->trace->key_families;
    if (!families)
        return true;
    const Fate *now = replay_families(study, study->answer.now.model);
    const Fate *advised = replay_families(study, study_subject(study));
    json_t *list = json_array();
    bool is_listed[KEY_FAMILIES_MAX] = {0};
    for (size_t n = 0; now && advised && n < min_u64(families->count, FAMILIES_LISTED); n++) {
        size_t next = SIZE_MAX;
        for (size_t i = 0; i < families->count; i++)
            if (!is_listed[i] &&
                (next == SIZE_MAX || weight_of(&families->each[i], study->workload) >
                                         weight_of(&families->each[next], study->workload)))
                next = i;
        is_listed[next] = true;
        list_add(study->job, list,
                 family_value(study, &families->each[next], now[next], advised[next]));
    }
    warn_of_losses(study, list);
    return study_put(study, "key_families", list);
}

static View families_of(View advice) {
    return view_has(advice, "key_families") ? view_list(advice, "key_families")
                                            : (View){advice.job};
}

static void say_family(View family, Buffer *text) {
    if (view_says(family, "kind", "absent")) {
        buffer_printf(text, "is asked for %s and never stored",
                      show_counted(view_count(family, "reads"), "time", "times").text);
        return;
    }
    buffer_printf(text, "is %s", view_says(family, "kind", "cache") ? "cache" : "durable");
    if (view_count(family, "keys") > 0)
        buffer_printf(text, ": %s in %s", show_bytes(view_count(family, "bytes")).text,
                      show_counted(view_count(family, "keys"), "key", "keys").text);
    if (view_has(family, "ttl"))
        buffer_printf(text, ", kept for %s", duration_format(view_real(family, "ttl")).text);
    if (view_has(family, "observed_hit_rate") && view_says(family, "kind", "cache"))
        buffer_printf(text, ", and hits %s",
                      show_percent(view_rate(family, "observed_hit_rate")).text);
}

static void say_families(View advice, Buffer *text) {
    View families = families_of(advice);
    for (size_t i = 0; i < min_u64(list_size(families), FAMILIES_NAMED); i++) {
        buffer_printf(next_sentence(text), "%s ",
                      quote(view_text(list_object(families, i), "family")).text);
        say_family(list_object(families, i), text);
        buffer_append_byte(text, '.');
    }
}

static void draw(View advice, Buffer *html) {
    static const char *const rates[] = {"observed_hit_rate", "hit_rate"};
    View families = families_of(advice);
    if (list_size(families) == 0)
        return;
    buffer_append_text(html, "<table class=\"changes\">\n<tr><th>Keys<th>Hits now<th>Advised");
    for (size_t i = 0; i < list_size(families); i++) {
        View family = list_object(families, i);
        buffer_append_text(html, "\n<tr><td><code>");
        html_text(html, view_text(family, "family"));
        buffer_append_text(html, "</code>\n");
        html_words(html, family, "small", say_family);
        for (size_t j = 0; j < COUNT_OF(rates); j++)
            buffer_printf(
                html, "<td>%s",
                view_has(family, rates[j]) ? show_percent(view_rate(family, rates[j])).text : "");
    }
    buffer_append_text(html, "\n</table>\n");
}

const Finding keys_finding = {{"key_families"}, measure,      say_families,
                              "Keys",           .draw = draw, .heading = "Families of keys"};
