/* One path can be several objects: one for each encoding that browsers accept, for each slice of a
 * large file, and for each edge of a CDN. Each shows itself in the same way. A read misses what was
 * fetched a moment ago for a read that differed in that respect, while a read that is alike hits.
 *
 * A log seldom has the Accept-Encoding, so browsers are put in groups by whose fetches they hit. */
#include "source/rules/learner.h"

#include "base/memory.h"

#include <math.h>

enum {
    CLIENTS_MAX = 128, /* the busiest are told apart, and the rest join the largest group */
    GROUPING_ROUNDS = 3,
    BATCH = 256,
};

/* The log of the odds at which evidence is believed: 20 to 1. */
#define DECISIVE 3.0

/* Of the repeats that differ from their fetch, the share that miss for that reason. It is high for
 * cold paths. A busy path seldom misses, because its other variants are in the cache as well. */
#define COLD_MISSES 0.6
#define BUSY_MISSES 0.2

typedef struct Misses {
    uint32_t count, missed;
} Misses;

/* Repeats that are like their fetch in some respect, and those that differ. */
typedef struct Contrast {
    Misses alike, unlike;
} Contrast;

typedef struct Variants {
    Learner *learner;
    uint32_t client_reads[UINT16_MAX + 1]; /* by hash */
    uint8_t rank_of[UINT16_MAX + 1];       /* from 1 for the busiest; 0 for the rest */
    uint32_t reads[CLIENTS_MAX];           /* by rank */
    uint8_t group_of[CLIENTS_MAX];         /* by rank; 0 is the largest */
    size_t client_count, group_count;
    bool has_encodings;
    Misses pairs[CLIENTS_MAX][CLIENTS_MAX];
    Contrast by_client[PATTERNS_MAX], by_slice[PATTERNS_MAX];
} Variants;

static void misses_add(Misses *sum, Misses more) {
    sum->count += more.count;
    sum->missed += more.missed;
}

/* How often repeats miss for other reasons. Until some are seen, that is taken to be seldom. */
static double base_rate(Misses alike) {
    return (alike.missed + 0.04) / (alike.count + 2.0);
}

/* The log of the odds that the repeats miss an `extra` share of the time beyond the base rate. */
static double odds_of_extra(Misses misses, double base, double extra) {
    return misses.missed * log((base + (1 - base) * extra) / base) +
           (misses.count - misses.missed) * log(1 - extra);
}

static bool shows_difference(Contrast contrast, bool if_undecided) {
    const double base = base_rate(contrast.alike);
    const double if_cold = odds_of_extra(contrast.unlike, base, COLD_MISSES);
    const double if_busy = odds_of_extra(contrast.unlike, base, BUSY_MISSES);
    return fmax(if_cold, if_busy) > DECISIVE || (if_undecided && if_cold > -DECISIVE);
}

/* A repeat, with both its rows. */
typedef struct Pair {
    LineEvidence fetch, read;
    Misses misses;
    KeyId path;
} Pair;

/* False if its fetch may have come too early to be stored, or was at another edge. */
static bool pair_at(const Learner *learner, size_t index, Pair *pair) {
    const Repeat repeat = learner->repeats[index];
    const LineEvidence read = learner->trace->evidence[repeat.read];
    *pair = (Pair){learner->trace->evidence[repeat.fetch],
                   read,
                   {1, !cache_status_is_hit(read.cache)},
                   learner->trace->ids[repeat.read]};
    return repeat.uses >= learner->rules->min_uses &&
           (!learner->rules->has_edges || pair->fetch.edge == read.edge);
}

static bool may_vary(const Learner *learner, const Pair *pair) {
    return !pair->fetch.is_slice && !pair->read.is_slice &&
           learner->paths[pair->path].vary != VARY_NOTHING;
}

static void contrast_add(Contrast *contrast, bool is_alike, Misses misses) {
    misses_add(is_alike ? &contrast->alike : &contrast->unlike, misses);
}

static bool finds_edges(const Learner *learner) {
    Contrast contrast = {0};
    Pair pair;
    for (size_t i = 0; i < learner->repeat_count; i++)
        if (pair_at(learner, i, &pair))
            contrast_add(&contrast, pair.fetch.edge == pair.read.edge, pair.misses);
    return shows_difference(contrast, false);
}

static void rank_clients(Variants *variants) {
    const Trace *trace = variants->learner->trace;
    uint32_t *reads = variants->client_reads;
    for (uint32_t i = 0; i < trace->count; i++) {
        reads[trace->evidence[i].client] += !trace->evidence[i].is_slice;
        variants->has_encodings |= trace->evidence[i].has_encoding;
    }
    uint16_t busiest[CLIENTS_MAX + 1];
    size_t count = 1;
    for (uint32_t client = 0; client <= UINT16_MAX; client++) {
        size_t rank = count;
        for (; rank > 1 && reads[busiest[rank - 1]] < reads[client]; rank--)
            busiest[rank] = busiest[rank - 1];
        busiest[rank] = (uint16_t)client;
        count += reads[client] > 0 && count < CLIENTS_MAX;
    }
    for (size_t rank = 1; rank < count; rank++) {
        variants->rank_of[busiest[rank]] = (uint8_t)rank;
        variants->reads[rank] = reads[busiest[rank]];
    }
    variants->client_count = count;
}

static uint8_t group_of(const Variants *variants, LineEvidence line) {
    return variants->group_of[variants->rank_of[line.client]];
}

/* Decides for each pattern whether its paths differ by group of clients, and by slice. */
static void judge_patterns(Variants *variants) {
    const Learner *learner = variants->learner;
    const Patterns *patterns = learner->patterns;
    Contrast *by_client = memset(variants->by_client, 0, sizeof variants->by_client);
    Contrast *by_slice = memset(variants->by_slice, 0, sizeof variants->by_slice);
    Pair pair;
    for (size_t i = 0; i < learner->repeat_count; i++) {
        if (!pair_at(learner, i, &pair))
            continue;
        for (uint16_t at = patterns->of[pair.path]; at > 0; at = patterns->each[at].parent)
            if (pair.fetch.is_slice && pair.read.is_slice)
                contrast_add(&by_slice[at], pair.fetch.client == pair.read.client, pair.misses);
            else if (may_vary(learner, &pair))
                contrast_add(&by_client[at],
                             group_of(variants, pair.fetch) == group_of(variants, pair.read),
                             pair.misses);
    }
    for (uint16_t at = 1; at < patterns->count; at++) {
        const Traits *inherited = learner_inherited(learner, at);
        Traits *traits = &learner->traits[at];
        traits->varies = shows_difference(by_client[at], inherited->varies);
        traits->ignores_vary = !shows_difference(by_client[at], !inherited->ignores_vary);
        traits->is_sliced = shows_difference(by_slice[at], inherited->is_sliced);
    }
}

static bool path_varies(const Learner *learner, KeyId path) {
    const Traits *traits = &learner->traits[learner->patterns->of[path]];
    const Vary vary = learner->paths[path].vary;
    return vary == VARY_NOT_LOGGED ? traits->varies
                                   : vary == VARY_SOMETHING && !traits->ignores_vary;
}

/* Returns the misses of repeats by the very client that fetched. */
static Misses count_pairs(Variants *variants) {
    const Learner *learner = variants->learner;
    Misses alike = {0};
    Pair pair;
    for (size_t i = 0; i < learner->repeat_count; i++) {
        if (!pair_at(learner, i, &pair) || !may_vary(learner, &pair) ||
            (learner->paths[pair.path].vary == VARY_NOT_LOGGED && !path_varies(learner, pair.path)))
            continue;
        const uint8_t a = variants->rank_of[pair.fetch.client];
        const uint8_t b = variants->rank_of[pair.read.client];
        misses_add(a == b ? &alike : &variants->pairs[a][b], pair.misses);
        if (a != b)
            misses_add(&variants->pairs[b][a], pair.misses);
    }
    return alike;
}

/* The likeliest group for a client, among those of the other clients below rank `known`. A group
 * is likelier the busier it is. `newcomer` is the log of the odds of a group of one's own. */
static uint8_t choose_group(const Variants *variants, size_t rank, size_t known, double base,
                            double newcomer) {
    Misses with[CLIENTS_MAX] = {0};
    double reads[CLIENTS_MAX] = {0};
    double all_reads = 0;
    for (size_t other = 1; other < known; other++) {
        if (other == rank)
            continue;
        misses_add(&with[variants->group_of[other]], variants->pairs[rank][other]);
        reads[variants->group_of[other]] += variants->reads[other];
        all_reads += variants->reads[other];
    }
    uint8_t best = 0;
    while (reads[best] > 0)
        best++;
    double best_odds = newcomer;
    for (uint8_t group = 0; group < (uint8_t)CLIENTS_MAX; group++) {
        const double odds = reads[group] > 0 ? log(reads[group] / all_reads) -
                                                   odds_of_extra(with[group], base, BUSY_MISSES)
                                             : -INFINITY;
        best = odds > best_odds ? group : best;
        best_odds = fmax(odds, best_odds);
    }
    return best;
}

static void group_clients(Variants *variants) {
    const Learner *learner = variants->learner;
    /* Different encodings are different variants, unless the statuses show that they are made
     * alike first, as Varnish always does. Different browsers mostly share an encoding. */
    const double newcomer = variants->has_encodings && learner->grace == 0 ? DECISIVE : -DECISIVE;
    for (size_t rank = 1; rank < variants->client_count; rank++)
        variants->group_of[rank] = (uint8_t)(rank - 1);
    judge_patterns(variants);
    const double base = base_rate(count_pairs(variants));
    for (size_t round = 0; round < GROUPING_ROUNDS; round++)
        for (size_t rank = 1; rank < variants->client_count; rank++)
            variants->group_of[rank] = choose_group(
                variants, rank, round == 0 ? rank : variants->client_count, base, newcomer);

    /* The groups are numbered anew, by their busiest client. */
    uint8_t numbers[CLIENTS_MAX] = {0};
    for (size_t rank = 1; rank < variants->client_count; rank++) {
        uint8_t *number = &numbers[variants->group_of[rank]];
        *number = *number ? *number : (uint8_t)++variants->group_count;
        variants->group_of[rank] = *number - 1;
    }
    judge_patterns(variants);
}

/* What sets an object apart. All but the path are 0 for the path itself. */
typedef struct Variant {
    KeyId path;
    uint16_t slice;
    uint8_t group, edge;
} Variant;

static Variant variant_at(const Variants *variants, uint32_t position) {
    const Learner *learner = variants->learner;
    const LineEvidence line = learner->trace->evidence[position];
    Variant variant = {learner->trace->ids[position],
                       .edge = learner->rules->has_edges ? line.edge & 255 : 0};
    if (line.is_slice)
        variant.slice =
            learner->traits[learner->patterns->of[variant.path]].is_sliced ? line.client : 0;
    else if (group_of(variants, line) > 0 && path_varies(learner, variant.path))
        variant.group = group_of(variants, line);
    return variant;
}

/* Gives the rows of variants ids that follow the paths', and lists those variants in `found`. */
static bool number_variants(const Variants *variants, Dictionary *found) {
    const Learner *learner = variants->learner;
    Trace *trace = learner->trace;
    Variant batch[BATCH + KEY_PADDING / sizeof(Variant)] = {0};
    uint32_t labels[BATCH];
    uint32_t positions[BATCH] = {0};
    KeyId ids[BATCH];
    for (uint32_t i = 0; i < trace->count && job_ok(learner->job);) {
        uint32_t count = 0;
        for (; i < trace->count && count < BATCH && job_step(learner->job, i); i++) {
            const Variant variant = batch[count] = variant_at(variants, i);
            labels[count] = key_label(sizeof variant, false);
            positions[count] = i;
            count += variant.slice || variant.group || variant.edge;
        }
        if (!dictionary_intern(learner->job, found, &(KeyBatch){(uint8_t *)batch, labels, count},
                               ids))
            return false;
        if ((uint64_t)learner->path_count + found->count > ACCESSES_MAX)
            return job_fail(learner->job,
                            "the log has more than the limit of %u objects; take a sample",
                            ACCESSES_MAX);
        for (uint32_t j = 0; j < count; j++)
            trace->ids[positions[j]] = learner->path_count + ids[j];
    }
    return job_ok(learner->job);
}

/* A request never holds a URL's fragment, so a key with one is no other path's. */
static bool name_variants(Learner *learner, const Dictionary *found) {
    Job *job = learner->job;
    Dictionary *keys = &learner->trace->keys;
    Buffer name = {.job = job};
    learner->variant_paths = memory_resize(job, NULL, found->count, sizeof(KeyId));
    for (KeyId id = 0; id < found->count && job_ok(job) && job_step(job, id); id++) {
        Variant variant;
        memcpy(&variant, dictionary_key(found, id).data, sizeof variant);
        learner->variant_paths[id] = variant.path;
        name.size = 0;
        buffer_append(&name, dictionary_key(keys, variant.path));
        if (variant.slice)
            buffer_printf(&name, "#s%d", variant.slice);
        if (variant.group)
            buffer_printf(&name, "#v%d", variant.group + 1);
        if (variant.edge) /* it comes last, where key_take_edge() looks */
            buffer_printf(&name, "#e%d", variant.edge);
        if (job_ok(job))
            dictionary_append(job, keys, buffer_bytes(&name), false);
    }
    memory_free(job, name.data);
    return job_ok(job);
}

/* Leaves `varies` to say whether most of a pattern's paths have variants, by header or by status.
 */
static void mark_varying_patterns(const Variants *variants) {
    const Learner *learner = variants->learner;
    int64_t leads[PATTERNS_MAX] = {0};
    for (KeyId id = 0; id < learner->path_count; id++) {
        const bool is_stated = learner->paths[id].vary == VARY_SOMETHING && learner->grace == 0;
        leads[learner->patterns->of[id]] +=
            (variants->group_count > 1 || is_stated) && path_varies(learner, id) ? 1 : -1;
    }
    for (uint16_t at = 0; at < learner->patterns->count; at++)
        learner->traits[at].varies = leads[at] > 0;
}

bool variants_split(Learner *learner) {
    Job *job = learner->job;
    Variants *variants = memory_allocate(job, 1, sizeof *variants);
    if (!variants)
        return false;
    variants->learner = learner;
    learner->rules->has_edges = finds_edges(learner);
    rank_clients(variants);
    group_clients(variants);

    bool splits = learner->rules->has_edges;
    for (uint16_t at = 0; at < learner->patterns->count; at++)
        splits |= learner->traits[at].is_sliced;
    Dictionary found = {0};
    if ((splits || variants->group_count > 1) &&
        !(number_variants(variants, &found) && name_variants(learner, &found)))
        return false;

    mark_varying_patterns(variants);
    dictionary_drop_index(job, &found);
    memory_free(job, found.records);
    memory_free(job, found.offsets);
    memory_free(job, variants);
    return true;
}
