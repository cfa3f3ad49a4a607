#include "base/stored.h"

typedef struct Kind {
    StoredKind kind;
    const char *noun;
    const char *maker;
} Kind;

static const Kind kinds[] = {
    {STORED_FILTER, "Bloom filter", "bloom_build"},
    {STORED_SKETCH, "HyperLogLog sketch", "hll_build"},
    {STORED_TRACE, "packed trace", "trace_pack"},
};

static const Kind *describe(int kind) {
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if ((int)kinds[i].kind == kind)
            return &kinds[i];
    return NULL;
}

void stored_explain_damage(Job *job, StoredKind kind, const char *fault) {
    const Kind *it = describe((int)kind);
    job_record_error(
        job, "the %s is damaged: %s; %s%s", it->noun, fault,
        job_remedy(job, "make it again with ", "copy it again, or give the log itself"),
        job_remedy(job, it->maker, ""));
}

void stored_explain_prefix(Job *job, Bytes blob, StoredKind kind) {
    const Kind *wanted = describe((int)kind);
    bool is_ours = blob.size >= STORED_PREFIX_SIZE && blob.data[0] == 'L' && blob.data[1] == 'B';
    const Kind *found = is_ours ? describe(blob.data[2]) : NULL;
    if (!found)
        job_record_error(job, "a BLOB of %zu bytes is not a %s; make one with %s", blob.size,
                         wanted->noun, wanted->maker);
    else if (found != wanted)
        job_record_error(job, "the BLOB is a %s, not a %s; make one with %s", found->noun,
                         wanted->noun, wanted->maker);
    else if (blob.data[STORED_VERSION_AT] == 0)
        stored_explain_damage(job, kind, "its format version is 0");
    else
        job_record_error(job,
                         "the %s has format version %d, which is newer than this library; "
                         "upgrade lrubloom",
                         wanted->noun, blob.data[STORED_VERSION_AT]);
}
