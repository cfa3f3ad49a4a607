/* A 304 or a HEAD tells nothing of an object's size, and a 206 only the least that it can be. Such
 * a row takes a whole size from another row of its object, as any row without a size does. This
 * file deals with the objects that have no such row. */
#include "source/rules/learner.h"

#include "base/memory.h"

typedef struct Mean {
    double sum, count;
} Mean;

static bool is_sliced(const Learner *learner, KeyId id) {
    return learner->traits && learner->traits[learner_pattern_of(learner, id)].is_sliced;
}

/* The row's size is the whole file's, or the end of the range, so the last slice comes out short.
 */
static int64_t size_of_slice(LineEvidence line, int64_t size) {
    const int64_t full = line_slice_size(line);
    const int64_t left = size - full * line.client;
    return left > 0 && left < full ? left : full;
}

/* Each object gets a whole size, or else the negative of the least that it can be, or 0. */
static bool gather_sizes(const Learner *learner, int64_t *known) {
    const Trace *trace = learner->trace;
    for (uint32_t i = 0; i < trace->count && job_step(learner->job, i); i++) {
        learner_look_ahead(trace, i, known, sizeof *known);
        const LineEvidence line = trace->evidence[i];
        int64_t *size = &trace->sizes[i];
        int64_t *object = &known[trace->ids[i]];
        const bool is_get = trace_op_at(trace, i) == OP_GET;
        if (line.is_slice && is_sliced(learner, trace->ids[i])) {
            *object = *size = size_of_slice(line, *size);
        } else if (line.is_least_size && is_get) {
            if (*object <= 0 && *size > -*object)
                *object = -*size;
            *size = ABSENT;
        } else if (is_get && *size > 0) {
            *object = *size;
        } else if (is_get) {
            *size = ABSENT; /* an error that turned out to be stored may have had 0 */
        }
    }
    return job_ok(learner->job);
}

/* The mean whole size of each pattern's objects, or else of its nearest ancestor's. */
static Mean *find_means(const Learner *learner, const int64_t *known) {
    const Patterns *patterns = learner->patterns;
    Mean *means = memory_allocate(learner->job, patterns->count, sizeof *means);
    if (!means)
        return NULL;
    for (KeyId id = 0; id < learner->trace->keys.count; id++) {
        Mean *mean = &means[learner_pattern_of(learner, id)];
        *mean = known[id] > 0 ? (Mean){mean->sum + (double)known[id], mean->count + 1} : *mean;
    }
    for (size_t at = patterns->count; at-- > 1;) {
        means[patterns->each[at].parent].sum += means[at].sum;
        means[patterns->each[at].parent].count += means[at].count;
    }
    for (size_t at = 1; at < patterns->count; at++)
        means[at] = means[at].count > 0 ? means[at] : means[patterns->each[at].parent];
    return means;
}

/* The size of a like object: the path itself if this is a variant, or else its pattern's mean. */
static int64_t likely_size(const Learner *learner, const int64_t *known, const Mean *means,
                           KeyId id) {
    if (!means)
        return 0;
    const int64_t of_path = known[learner_path_of(learner, id)];
    const Mean mean = means[learner_pattern_of(learner, id)];
    return of_path > 0      ? of_path
           : mean.count > 0 ? (int64_t)round_to_count(mean.sum / mean.count)
                            : 0;
}

bool sizes_complete(Learner *learner) {
    Job *job = learner->job;
    Trace *trace = learner->trace;
    if (!trace->sizes)
        return true;
    int64_t *known = memory_allocate(job, trace->keys.count, sizeof *known);
    if (!known || !gather_sizes(learner, known))
        return false;
    Mean *means = learner->patterns ? find_means(learner, known) : NULL;
    for (KeyId id = 0; id < trace->keys.count && learner->rules; id++) {
        learner->objects[id].is_partial = known[id] < 0;
        learner->rules->partial_count += known[id] < 0;
    }
    for (uint32_t i = 0; i < trace->count && job_ok(job) && job_step(job, i); i++) {
        const KeyId id = trace->ids[i];
        if (trace->sizes[i] != ABSENT || known[id] > 0 || trace_op_at(trace, i) != OP_GET)
            continue;
        const int64_t likely = likely_size(learner, known, means, id);
        const int64_t size = likely > -known[id] ? likely : -known[id];
        trace->sizes[i] = size > 0 ? size : ABSENT;
        trace->reading.guessed_sizes += size > 0 && known[id] == 0;
    }
    memory_free(job, means);
    memory_free(job, known);
    return job_ok(job);
}
