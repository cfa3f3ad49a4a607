/* A family is the widest pattern whose paths all follow one rule. Hosts and first folders are never
 * joined, since they are how people know their site. */
#include "source/rules/learner.h"

#include "base/memory.h"

#include <stdlib.h>

/* A pattern with fewer reads, and under a twentieth of its parent's, does not split a family. */
enum { READS_MIN = 20 };

typedef struct Branch {
    Family own;        /* the counts of the paths that end at this pattern */
    Family all;        /* with those of its descendants, and the rule of the busiest */
    int64_t lead;      /* of own.ttl in a vote among the objects */
    bool is_mixed;     /* its children follow different rules */
    uint16_t busiest;  /* child, or 0 */
    uint16_t ordinary; /* the child for no query, or for any text of an open set; or 0 */
    uint16_t head;     /* the pattern that its family is named after */
    uint16_t family;   /* for a head, its place in the list */
} Branch;

static bool count_rows(const Learner *learner, Branch *branches) {
    const Trace *trace = learner->trace;
    for (uint32_t i = 0; i < trace->count && job_step(learner->job, i); i++) {
        Family *own = &branches[learner_pattern_of(learner, trace->ids[i])].own;
        own->reads++;
        own->hits += cache_status_is_hit(trace->observed[i].cache);
        own->passes[trace->observed[i].cause]++;
    }
    for (KeyId id = 0; id < trace->keys.count; id++) {
        const Object *object = &learner->objects[id];
        const uint16_t pattern = learner_pattern_of(learner, id);
        Branch *branch = &branches[pattern];
        branch->own.paths += id < learner->path_count;
        if (object->last == NEVER || object->refusal != PASS_NONE)
            continue;
        /* Boyer and Moore's vote finds the TTL of the majority. */
        const double ttl =
            object->basis == TTL_AT_LEAST ? learner->traits[pattern].ttl.seconds : object->ttl;
        if (branch->lead == 0) {
            branch->own.ttl = ttl;
            branch->own.ttl_basis = object->basis;
        }
        branch->lead += branch->own.ttl == ttl && branch->own.ttl_basis == object->basis ? 1 : -1;
    }
    return job_ok(learner->job);
}

static void add_counts(Family *sum, const Family *more) {
    sum->reads += more->reads;
    sum->hits += more->hits;
    sum->paths += more->paths;
    for (PassCause cause = 0; cause < PASS_CAUSE_COUNT; cause++)
        sum->passes[cause] += more->passes[cause];
}

/* At least a tenth of the reads that reach the cache can be served from it. */
static bool is_cacheable(const Family *family) {
    const uint64_t gets = family->passes[PASS_NONE];
    return gets > 0 && 10 * (gets + family->passes[PASS_UNEXPLAINED]) >=
                           family->reads - family->passes[PASS_BYPASS];
}

static bool follow_one_rule(const Family *a, const Family *b) {
    if (!is_cacheable(a) || !is_cacheable(b))
        return is_cacheable(a) == is_cacheable(b) && family_main_cause(a) == family_main_cause(b);
    return a->varies == b->varies && a->is_sliced == b->is_sliced && a->ttl_basis == b->ttl_basis &&
           (a->ttl == b->ttl || a->ttl_basis == TTL_AT_LEAST);
}

static bool differs(const Branch *child, const Branch *parent, const Branch *sibling) {
    return (child->all.reads >= READS_MIN || child->all.reads * READS_MIN >= parent->all.reads) &&
           (child->is_mixed || !follow_one_rule(&child->all, &sibling->all));
}

/* Works out `all` and the rest for a pattern whose children are done. */
static void sum_up(const Learner *learner, Branch *branches, uint16_t at) {
    const Pattern *patterns = learner->patterns->each;
    Branch *branch = &branches[at];
    Family sum = branch->own;
    for (uint16_t child = at + 1; child < patterns[at].end; child = patterns[child].end) {
        add_counts(&sum, &branches[child].all);
        if (!branch->busiest || branches[child].all.reads > branches[branch->busiest].all.reads)
            branch->busiest = child;
        if (patterns[child].kind == PART_QUERY
                ? !patterns[child].is_wild && patterns[child].size == 0
                : patterns[child].is_wild && patterns[child].is_among_many)
            branch->ordinary = child;
    }
    const Family *model = branch->busiest ? &branches[branch->busiest].all : NULL;
    sum.varies = model ? model->varies : learner->traits[at].varies;
    sum.is_sliced = model ? model->is_sliced : learner->traits[at].is_sliced;
    sum.ttl_basis = model ? model->ttl_basis : sum.ttl_basis;
    sum.ttl = model ? model->ttl : sum.ttl;
    branch->all = sum;
    branch->is_mixed = patterns[at].is_top;
    for (uint16_t child = at + 1; child < patterns[at].end; child = patterns[child].end) {
        const Family *other = &branches[child].all;
        branch->is_mixed |= differs(&branches[child], branch, &branches[branch->busiest]);
        if (sum.ttl_basis == TTL_AT_LEAST && other->ttl_basis == TTL_AT_LEAST &&
            other->ttl > branch->all.ttl)
            branch->all.ttl = other->ttl;
    }
}

/* Among queries, and in an open set, only those that differ from the ordinary one are set apart. */
static uint16_t find_head(const Pattern *patterns, const Branch *branches, uint16_t at) {
    const Branch *parent = &branches[patterns[at].parent];
    if (!parent->is_mixed)
        return parent->head;
    const bool may_join =
        parent->ordinary && patterns[at].kind == patterns[parent->ordinary].kind &&
        !branches[parent->ordinary].is_mixed && !branches[at].is_mixed &&
        !(patterns[patterns[at].parent].is_top && patterns[at].kind <= PART_FOLDER);
    return may_join && !differs(&branches[at], parent, &branches[parent->ordinary])
               ? parent->ordinary
               : at;
}

/* The narrowest pattern that still has all the head's paths names the family best. */
static bool name_family(const Learner *learner, const Branch *branches, uint16_t head,
                        Family *family) {
    const Pattern *patterns = learner->patterns->each;
    while (branches[head].busiest && branches[branches[head].busiest].all.reads == family->reads)
        head = branches[head].busiest;
    Buffer name = {.job = learner->job};
    patterns_name(learner->patterns, head, &name);
    family->name = buffer_bytes(&name);
    family->http_status = patterns[head].http_status;
    return job_ok(learner->job);
}

static int compare_families(const void *left, const void *right) {
    const Family *a = left;
    const Family *b = right;
    if (a->reads != b->reads)
        return a->reads < b->reads ? 1 : -1;
    const int order = memcmp(a->name.data, b->name.data, min_size(a->name.size, b->name.size));
    return order                          ? order
           : a->name.size != b->name.size ? (a->name.size > b->name.size ? 1 : -1)
                                          : (int)a->http_status - (int)b->http_status;
}

static void finish_family(const Learner *learner, const Family *rule, Family *family) {
    const uint64_t forbidden =
        family->passes[PASS_NO_STORE] + family->passes[PASS_PRIVATE] + family->passes[PASS_COOKIE];
    family->is_cacheable = is_cacheable(family);
    if (family->is_cacheable) {
        family->ttl = rule->ttl;
        family->ttl_basis = rule->ttl_basis;
        family->varies = rule->varies;
        family->is_sliced = rule->is_sliced;
    }
    const bool is_stated = family->is_cacheable
                               ? family->ttl_basis == TTL_STATED
                               : 2 * forbidden > family->reads - family->passes[PASS_BYPASS];
    family->evidence = is_stated               ? EVIDENCE_HEADERS
                       : learner->has_statuses ? EVIDENCE_STATUS
                                               : EVIDENCE_NONE;
}

/* A family with its head, so that the head can be told its place after sorting. */
typedef struct Entry {
    Family family;
    uint16_t head;
} Entry;

static bool list_families(const Learner *learner, Branch *branches) {
    Job *job = learner->job;
    Rules *rules = learner->rules;
    const uint16_t count = learner->patterns->count;
    Entry *entries = memory_allocate(job, count, sizeof *entries);
    if (!entries)
        return false;
    for (uint16_t at = 0; at < count; at++)
        add_counts(&entries[branches[at].head].family, &branches[at].own);
    for (uint16_t at = 0; at < count; at++) {
        Entry entry = {entries[at].family, at};
        if (entry.family.reads == 0)
            continue;
        if (!name_family(learner, branches, at, &entry.family))
            return false;
        finish_family(learner, branches[at].is_mixed ? &branches[at].own : &branches[at].all,
                      &entry.family);
        entries[rules->family_count++] = entry;
    }
    qsort(entries, rules->family_count, sizeof *entries, compare_families);
    rules->families = memory_resize(job, NULL, rules->family_count, sizeof(Family));
    for (size_t i = 0; rules->families && i < rules->family_count; i++) {
        rules->families[i] = entries[i].family;
        branches[entries[i].head].family = (uint16_t)i;
    }
    memory_free(job, entries);
    return job_ok(job);
}

bool families_gather(Learner *learner) {
    Job *job = learner->job;
    const Patterns *patterns = learner->patterns;
    Branch *branches = memory_allocate(job, patterns->count, sizeof *branches);
    if (!branches || !count_rows(learner, branches))
        return false;
    for (uint16_t at = patterns->count; at-- > 0;)
        sum_up(learner, branches, at);
    for (uint16_t at = 1; at < patterns->count; at++)
        branches[at].head = find_head(patterns->each, branches, at);
    if (!list_families(learner, branches))
        return false;
    for (uint16_t at = 0; at < patterns->count; at++)
        learner->traits[at].family = branches[branches[at].head].family;
    memory_free(job, branches);
    return true;
}
