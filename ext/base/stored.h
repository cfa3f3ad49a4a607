/* The four bytes that begin every BLOB of ours: 'L', 'B', the kind, the format version. */
#ifndef LRUBLOOM_BASE_STORED_H
#define LRUBLOOM_BASE_STORED_H

#include "base/job.h"

typedef enum StoredKind { STORED_FILTER = 'F', STORED_SKETCH = 'H', STORED_TRACE = 'T' } StoredKind;

enum { STORED_PREFIX_SIZE = 4, STORED_VERSION_AT = 3 };

static inline void stored_write_prefix(uint8_t *at, StoredKind kind, uint8_t version) {
    at[0] = 'L';
    at[1] = 'B';
    at[2] = (uint8_t)kind;
    at[STORED_VERSION_AT] = version;
}

/* Records why stored_check_prefix() refuses a BLOB. */
void stored_explain_prefix(Job *job, Bytes blob, StoredKind kind);

/* Fails unless `blob` is of this kind, in a version from 1 to `newest_version`. */
static inline bool stored_check_prefix(Job *job, Bytes blob, StoredKind kind,
                                       uint8_t newest_version) {
    if (blob.size >= STORED_PREFIX_SIZE && blob.data[0] == 'L' && blob.data[1] == 'B' &&
        blob.data[2] == kind && blob.data[STORED_VERSION_AT] >= 1 &&
        blob.data[STORED_VERSION_AT] <= newest_version)
        return true;
    stored_explain_prefix(job, blob, kind);
    return false;
}

/* Records that a BLOB of this kind is damaged, and returns false. `fault` is a clause, such as
 * "it is cut short". */
void stored_explain_damage(Job *job, StoredKind kind, const char *fault);
static inline bool stored_damaged(Job *job, StoredKind kind, const char *fault) {
    stored_explain_damage(job, kind, fault);
    return false;
}

#endif
