/* A web log's families of paths: the rule that each follows, and how it fares now and as advised.
 */
#include "advice/findings/outcomes.h"
#include "base/memory.h"

enum { FAMILIES_LISTED = 20, FAMILIES_NAMED = 3 };

/* Without statuses, the misses are those of the replay. */
static uint64_t misses_of(const Trace *trace, size_t index, const uint64_t *hits) {
    const Family *family = &trace->rules->families[index];
    return family->reads - (has_statuses(trace) ? family->hits : hits[index]);
}

static json_t *family_value(const Study *study, size_t index, const uint64_t *hits,
                            uint64_t all_misses) {
    const Trace *trace = study->workload->trace;
    const Family *family = &trace->rules->families[index];
    const PassCause cause = family_main_cause(family);
    return object_value((Field[]){
        {"family", family_name_value(study, family)},
        {"reads", count_value(trace_scale_up(trace, family->reads))},
        {"share_of_misses", rate_value(misses_of(trace, index, hits), all_misses)},
        {"observed_hit_rate",
         has_statuses(trace) ? rate_value(family->hits, family->reads) : json_null()},
        {"hit_rate", answer_names_a_cache(&study->answer) && study->workload->warmup == 0
                         ? rate_value(hits[index], family->reads)
                         : json_null()},
        {"is_cacheable", json_boolean(family->is_cacheable)},
        {"ttl", family->ttl_basis != TTL_UNKNOWN ? seconds_value(family->ttl) : json_null()},
        {"ttl_is_lower_bound", json_boolean(family->ttl_basis == TTL_AT_LEAST)},
        {"varies", json_boolean(family->varies)},
        {"pass_cause", text_value(study->job, cause != PASS_NONE ? pass_cause_names[cause] : NULL)},
        {"pass_share", rate_value(cause != PASS_NONE ? family->passes[cause] : 0, family->reads)},
        {"evidence", json_string(evidence_level_names[family->evidence])},
        {0},
    });
}

/* Those with the most misses come first. */
static bool measure(Study *study) {
    const Trace *trace = study->workload->trace;
    const Rules *rules = trace->rules;
    RowOutcomes replay = {study->workload};
    if (!rules || (!study_subject(study).candidate && !has_statuses(trace)))
        return true;
    if (study_subject(study).candidate && !outcomes_of_subject(study, &replay))
        return false;
    uint64_t *hits = outcomes_hits_by_family(&replay);
    bool is_listed[FAMILIES_MAX] = {0};
    uint64_t all_misses = 0;
    for (size_t i = 0; hits && i < rules->family_count; i++)
        all_misses += misses_of(trace, i, hits);
    json_t *list = json_array();
    for (size_t count = 0; hits && count < min_u64(rules->family_count, FAMILIES_LISTED); count++) {
        size_t worst = SIZE_MAX;
        for (size_t i = 0; i < rules->family_count; i++)
            if (!is_listed[i] &&
                (worst == SIZE_MAX || misses_of(trace, i, hits) > misses_of(trace, worst, hits)))
                worst = i;
        is_listed[worst] = true;
        list_add(study->job, list, family_value(study, worst, hits, max_u64(all_misses, 1)));
    }
    memory_free(study->job, hits);
    return study_put(study, "families", list);
}

/* For each cause of a pass: why a family is never stored, and what a share of its reads do. */
static const struct {
    const char *cause, *reason, *deed;
} pass_words[] = {
    {"bypass", ", as it bypasses the cache", "bypass the cache"},
    {"status", ", for its status", "have a status that is not stored"},
    {"no_store", ", as its headers forbid it", "have headers that forbid storing"},
    {"private", ", as it is private", "are private"},
    {"cookie", ", as it sets a cookie", "set a cookie"},
    {"never_stored", "", "are for paths that are never stored"},
    {"unexplained", "", "miss for no reason that the log shows"},
};

/* Completes "it ...". */
static void say_rule(View family, Buffer *text) {
    size_t cause = 0;
    while (cause + 1 < COUNT_OF(pass_words) &&
           !(view_has(family, "pass_cause") &&
             view_says(family, "pass_cause", pass_words[cause].cause)))
        cause++;
    if (!view_flag(family, "is_cacheable")) {
        buffer_printf(text, "is never stored%s", pass_words[cause].reason);
        return;
    }
    if (!view_has(family, "ttl"))
        buffer_append_text(text, "is stored");
    else if (view_flag(family, "ttl_is_lower_bound"))
        buffer_append_text(text, "was never seen to expire");
    else
        buffer_printf(text, "is kept for %s", duration_format(view_real(family, "ttl")).text);
    if (view_flag(family, "varies"))
        buffer_append_text(text, ", in a copy for each kind of browser");
    if (view_rate(family, "pass_share") >= 0.02)
        buffer_printf(text, "; %s of its reads %s",
                      show_percent(view_rate(family, "pass_share")).text, pass_words[cause].deed);
}

static View families_of(View advice) {
    return view_has(advice, "families") ? view_list(advice, "families") : (View){advice.job};
}

static void say_families(View advice, Buffer *text) {
    View families = families_of(advice);
    for (size_t i = 0; i < min_u64(list_size(families), FAMILIES_NAMED); i++) {
        View family = list_object(families, i);
        if (view_rate(family, "share_of_misses") == 0)
            break;
        buffer_printf(next_sentence(text), "%s is %s of misses and ",
                      quote(view_text(family, "family")).text,
                      show_percent(view_rate(family, "share_of_misses")).text);
        say_rule(family, text);
        buffer_append_byte(text, '.');
    }
}

static void draw(View advice, Buffer *html) {
    static const char *const columns[][2] = {{"share_of_misses", "Of misses"},
                                             {"observed_hit_rate", "Hits now"},
                                             {"hit_rate", "Advised"}};
    View families = families_of(advice);
    if (list_size(families) == 0)
        return;
    buffer_append_text(html, "<table class=\"changes\">\n<tr><th>Paths");
    for (size_t j = 0; j < COUNT_OF(columns); j++)
        if (view_has(list_object(families, 0), columns[j][0]))
            buffer_printf(html, "<th>%s", columns[j][1]);
    for (size_t i = 0; i < list_size(families); i++) {
        View family = list_object(families, i);
        buffer_append_text(html, "\n<tr><td><code>");
        html_text(html, view_text(family, "family"));
        buffer_append_text(html, "</code>\n");
        html_words(html, family, "small", say_rule);
        for (size_t j = 0; j < COUNT_OF(columns); j++)
            if (view_has(family, columns[j][0]))
                buffer_printf(html, "<td>%s", show_percent(view_rate(family, columns[j][0])).text);
    }
    buffer_append_text(html, "\n</table>\n");
}

const Finding families_finding = {{"families"}, measure,      say_families,
                                  "Paths",      .draw = draw, .heading = "Families of paths"};
