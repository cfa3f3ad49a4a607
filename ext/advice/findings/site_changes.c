#include "advice/findings/site_changes.h"

#include "advice/findings/outcomes.h"
#include "advice/findings/parameters.h"
#include "base/memory.h"
#include "source/query_filter.h"

enum {
    FAMILY_CHANGES_MAX = SITE_CHANGES_MAX - 2, /* the other two are for the whole site */
    FIRST_TTL = 60,                            /* seconds, for a family that has none */
};

/* The kinds before this one are for a family. */
#define FAMILY_KINDS SITE_NO_VARY

/* The first round TTL that is at least four times as long, or 0 if it lasts for days already. */
static double longer_ttl(const Family *family) {
    static const double round_ttls[] = {10, 60, 300, 600, 3600, 6 * 3600, 86400};
    const bool is_known = family->ttl_basis == TTL_LEARNED || family->ttl_basis == TTL_STATED;
    for (size_t i = 0; is_known && i < COUNT_OF(round_ttls); i++)
        if (round_ttls[i] >= 4 * family->ttl)
            return round_ttls[i];
    return 0;
}

/* No change is suggested that would share these between visitors. */
static bool looks_personal(Bytes path) {
    static const char *const words[] = {
        "account",   "admin",   "auth",   "basket", "billing", "cart",     "checkout", "csrf",
        "dashboard", "inbox",   "login",  "logout", "order",   "payment",  "private",  "profile",
        "session",   "setting", "signin", "token",  "user",    "wishlist", "/me/",     "/my"};
    char name[MASKED_SIZE_MAX] = "";
    size_t size = 0;
    for (; size < path.size && size + 2 < sizeof name; size++)
        name[size] = (char)(path.data[size] | ' ');
    name[size] = '/';
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strstr(name, words[i]))
            return true;
    return false;
}

/* A family such as /api/ followed by anything may take in a cart, so its paths are judged too. */
static bool may_be_shared(const Family *family, uint64_t personal_passes) {
    const unsigned status = family->http_status;
    return !looks_personal(family->name) && 50 * personal_passes <= family->reads &&
           10 * family->passes[PASS_PRIVATE] <= family->reads &&
           (status == 0 || status == 301 || status == 308 || status == 404 || status == 410);
}

/* The change that would make a get of this pass, or FAMILY_KINDS if none would. A location without
 * a cache may well have no origin either. */
static SiteChangeKind remedy_for(const Family *family, Observation observed) {
    if (observed.cause == PASS_BYPASS
            ? observed.cache != CACHE_BYPASS
            : observed.cause == PASS_PRIVATE || observed.cause == PASS_UNEXPLAINED)
        return FAMILY_KINDS;
    if (!family->is_cacheable)
        return (observed.cause == PASS_BYPASS) == (family_main_cause(family) == PASS_BYPASS)
                   ? SITE_STORE
                   : FAMILY_KINDS;
    if (observed.cause == PASS_BYPASS)
        return SITE_NO_BYPASS;
    return observed.cause == PASS_COOKIE || observed.cause == PASS_NEVER_STORED ? SITE_NO_COOKIE
                                                                                : FAMILY_KINDS;
}

/* The misses that a change could save at best. */
typedef struct Saving {
    double requests, bytes;
} Saving;

typedef struct Savings {
    Saving of[FAMILIES_MAX][FAMILY_KINDS];
    Saving all; /* every miss */
    uint64_t personal_passes[FAMILIES_MAX];
} Savings;

/* A pass counts only if it is a repeat. */
static bool bound_savings(const RowOutcomes *replay, Savings *savings) {
    const Trace *trace = replay->workload->trace;
    Job *job = replay->workload->job;
    enum { UNJUDGED, PUBLIC, PERSONAL };
    uint8_t *kinds = memory_allocate(job, trace->keys.count, sizeof *kinds);
    for (uint32_t i = 0, next_id = 0; kinds && i < trace->count && job_step(job, i); i++) {
        const bool is_first = trace->ids[i] == next_id;
        next_id += is_first;
        if (replay->outcomes[i] >= OUTCOME_HIT)
            continue;
        const double size = trace->sizes ? (double)trace->sizes[i] : 0;
        savings->all = (Saving){savings->all.requests + 1, savings->all.bytes + size};
        const uint16_t family = trace->rules->family_of[trace->ids[i]];
        uint8_t *key_kind = &kinds[trace->ids[i]];
        if (replay->outcomes[i] == OUTCOME_PASS && *key_kind == UNJUDGED)
            *key_kind =
                looks_personal(dictionary_key(&trace->keys, trace->ids[i])) ? PERSONAL : PUBLIC;
        savings->personal_passes[family] += *key_kind == PERSONAL;
        const SiteChangeKind kind =
            replay->outcomes[i] == OUTCOME_EXPIRED ? SITE_LONGER_TTL
            : replay->outcomes[i] == OUTCOME_PASS && !is_first
                ? remedy_for(&trace->rules->families[family], trace->observed[i])
                : FAMILY_KINDS;
        if (kind < FAMILY_KINDS) {
            savings->of[family][kind].requests++;
            savings->of[family][kind].bytes += size;
        }
    }
    memory_free(job, kinds);
    return job_ok(job);
}

/* A sample seldom has a family's busiest paths, so it cannot tell what storing them would save. */
static bool is_possible(const Trace *trace, const Family *family, SiteChangeKind kind,
                        const Savings *savings) {
    return kind == SITE_LONGER_TTL
               ? longer_ttl(family) > 0
               : !trace->sample &&
                     may_be_shared(family,
                                   savings->personal_passes[family - trace->rules->families]);
}

static bool plan_for_families(Study *study, SiteChanges *changes) {
    const Trace *trace = study->workload->trace;
    const Rules *rules = trace->rules;
    Savings *savings = memory_allocate(study->job, 1, sizeof *savings);
    RowOutcomes replay;
    if (!savings || !outcomes_of_subject(study, &replay) || !bound_savings(&replay, savings))
        return false;
    double shares[SITE_CHANGES_MAX];
    for (size_t i = 0; i < rules->family_count * FAMILY_KINDS; i++) {
        const Family *family = &rules->families[i / FAMILY_KINDS];
        const SiteChangeKind kind = i % FAMILY_KINDS;
        const Saving saving = savings->of[i / FAMILY_KINDS][kind];
        const double share = saving.requests / fmax(savings->all.requests, 1) +
                             saving.bytes / fmax(savings->all.bytes, 1);
        if (share < 0.01 || !is_possible(trace, family, kind, savings))
            continue;
        size_t place = changes->count;
        for (; place > 0 && shares[place - 1] < share; place--) {
            changes->each[place] = changes->each[place - 1];
            shares[place] = shares[place - 1];
        }
        changes->each[place] = (SiteChange){kind, family,
                                            kind == SITE_LONGER_TTL ? longer_ttl(family)
                                            : kind == SITE_STORE    ? FIRST_TTL
                                                                    : 0};
        shares[place] = share;
        changes->count += changes->count < FAMILY_CHANGES_MAX;
    }
    memory_free(study->job, savings);
    return true;
}

static bool has_variants(const Rules *rules) {
    for (size_t i = 0; i < rules->family_count; i++)
        if (rules->families[i].varies)
            return true;
    return false;
}

/* Keys are not merged where rows take TTLs or sizes from others in ways that merging would change,
 * nor in a sample, which has only some of the keys that would merge. */
bool site_changes_plan(Study *study, SiteChanges *changes) {
    const Trace *trace = study->workload->trace;
    changes->count = 0;
    if (trace->rules && trace->times && !plan_for_families(study, changes))
        return false;
    if (trace->rules && has_variants(trace->rules))
        changes->each[changes->count++] = (SiteChange){SITE_NO_VARY};
    if ((trace->ttls && !trace->rules) || trace->reading.fills > 0 || trace->sample)
        return true;
    json_t *names = parameters_to_drop(study->job, trace);
    if (json_array_size(names) > 0)
        changes->each[changes->count++] = (SiteChange){SITE_DROP_QUERY, .parameters = names};
    return job_ok(study->job);
}

static void *copy_column(Job *job, const void *column, size_t count, size_t size) {
    void *copy = column ? memory_resize(job, NULL, count, size) : memory_allocate(job, count, size);
    return copy && column ? memcpy(copy, column, count * size) : copy;
}

/* A visitor who no longer bypasses the cache still gets no hit on a path that it refuses. */
static bool *find_refused_keys(Job *job, const Trace *trace) {
    bool *is_refused = memory_allocate(job, trace->keys.count, sizeof *is_refused);
    for (uint32_t i = 0; is_refused && i < trace->count; i++)
        is_refused[trace->ids[i]] |=
            trace->observed[i].cause > PASS_BYPASS && trace->observed[i].cause < PASS_UNEXPLAINED;
    return is_refused;
}

static bool change_family(Job *job, const Trace *trace, const SiteChange *change, Trace *changed) {
    const Family *family = change->family;
    const size_t index = (size_t)(family - trace->rules->families);
    const bool *is_refused = change->kind == SITE_NO_BYPASS ? find_refused_keys(job, trace) : NULL;
    *changed = *trace;
    changed->next = NULL;
    changed->ops = copy_column(job, trace->ops, trace->count, sizeof *trace->ops);
    changed->ttls = copy_column(job, trace->ttls, trace->count, sizeof *trace->ttls);
    const double usual_ttl = family->ttl_basis == TTL_AT_LEAST ? UINT32_MAX : family->ttl;
    for (uint32_t i = 0; i < trace->count && job_ok(job) && job_step(job, i); i++) {
        if (trace->rules->family_of[trace->ids[i]] != index)
            continue;
        if (changed->ops[i] == OP_GET) {
            changed->ttls[i] = fmax(changed->ttls[i], change->ttl);
        } else if (remedy_for(family, trace->observed[i]) == change->kind &&
                   !(is_refused && is_refused[trace->ids[i]])) {
            changed->ops[i] = OP_GET;
            changed->ttls[i] = change->ttl > 0 ? change->ttl : usual_ttl;
        }
    }
    return job_ok(job);
}

bool site_change_apply(Job *job, const Trace *trace, const SiteChange *change, Trace *changed) {
    if (change->family)
        return change_family(job, trace, change, changed);
    const char *names[PARAMETERS_MAX];
    KeyMerge merge = {{.names = names, .count = json_array_size(change->parameters)},
                      .of_variants = change->kind == SITE_NO_VARY};
    for (size_t i = 0; i < merge.filter.count; i++)
        names[i] = json_string_value(json_array_get(change->parameters, i));
    return trace_merge_keys(job, trace, merge, changed);
}

/* The change as the origin would make it, or in words where only the cache can. s-maxage is for
 * shared caches alone, so browsers go on as before. */
static bool write_for_any_cache(Job *job, SiteChange *change) {
    static const char *const instructions[] = {
        [SITE_LONGER_TTL] = "Have the origin add this to the header that it sends.",
        [SITE_STORE] = "Have the origin send this, and no cookie.",
        [SITE_NO_COOKIE] =
            "Have the origin send the family's usual Cache-Control, and no Set-Cookie.",
        [SITE_NO_BYPASS] =
            "Take those paths out of the rule that bypasses the cache, often for a cookie.",
        [SITE_NO_VARY] =
            "Have the origin vary by this alone, and have the cache ask it for one encoding.",
        [SITE_DROP_QUERY] = "Leave them out of the cache's key.",
    };
    change->instruction =
        change->kind == SITE_STORE && change->family &&
                family_main_cause(change->family) == PASS_BYPASS
            ? "Take those paths out of the rule that bypasses the cache, and have the origin send "
              "this."
            : instructions[change->kind];
    if (change->kind == SITE_NO_VARY)
        return server_add_line(job, change->lines, "Vary: Accept-Encoding");
    return change->ttl == 0 || server_add_line(job, change->lines, "Cache-Control: %ss-maxage=%s",
                                               change->kind == SITE_STORE ? "public, " : "",
                                               number_format(change->ttl).text);
}

bool site_change_write(const Study *study, SiteChange *change) {
    Job *job = study->job;
    const Server *server = study->question->server;
    change->lines = document_keep(job, json_array());
    if (change->family)
        change->paths =
            json_string_value(document_keep(job, key_value(study, change->family->name)));
    return job_ok(job) &&
           (!server || !server->write_site_change ||
            server->write_site_change(&study->answer.server, change)) &&
           (change->instruction || write_for_any_cache(job, change));
}

const char *site_change_risk(const SiteChange *change) {
    static const char *const risks[] = {
        [SITE_LONGER_TTL] = "Visitors may see answers that old.",
        [SITE_STORE] = "Every visitor gets the same answer, so nothing in it may be personal.",
        [SITE_NO_COOKIE] =
            "Those pages can no longer start a session, and must hold nothing personal.",
        [SITE_NO_BYPASS] = "Visitors who are signed in get the same answer as everyone else.",
        [SITE_NO_VARY] = "The answers may differ in nothing but their compression.",
        [SITE_DROP_QUERY] = "The answers must not depend on them, and the origin sees few of them.",
    };
    return risks[change->kind];
}
