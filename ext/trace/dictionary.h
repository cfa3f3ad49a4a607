/* The distinct keys of a trace, numbered from 0 in order of first appearance. */
#ifndef LRUBLOOM_TRACE_DICTIONARY_H
#define LRUBLOOM_TRACE_DICTIONARY_H

#include "base/job.h"

typedef uint32_t KeyId;
#define NO_KEY UINT32_MAX

/* Start with zeros. All its memory belongs to the job that adds to it. */
typedef struct Dictionary {
    uint32_t count;
    uint8_t *records; /* each key behind a header */
    size_t records_size, records_capacity;
    uint64_t *offsets; /* of each id's record */
    size_t offsets_capacity;
    uint64_t *slots; /* the hash index, if there is one */
    uint64_t slot_count, seed;
} Dictionary;

/* Keys laid end to end. The bytes must be readable for KEY_PADDING past the last key. */
typedef struct KeyBatch {
    uint8_t *bytes;
    uint32_t *labels; /* key_label() of each */
    uint32_t count;
} KeyBatch;

enum { KEY_PADDING = 16, RECORD_HEADER_SIZE = 8 };

static inline uint32_t key_label(size_t size, bool is_blob) {
    return (uint32_t)size << 1 | is_blob;
}

/* Writes the id of each key to `ids`, adding those that are new. */
bool dictionary_intern(Job *job, Dictionary *dictionary, const KeyBatch *batch, KeyId *ids);

/* The same for keys that are numbers, which are turned into decimal only when they are new. The
 * index is then one of numbers, so a dictionary takes all of its keys in this way or none. */
bool dictionary_intern_numbers(Job *job, Dictionary *dictionary, const uint64_t *numbers,
                               uint32_t count, KeyId *ids);

/* Adds a key known to be new, to a dictionary that has no index. */
bool dictionary_append(Job *job, Dictionary *dictionary, Bytes key, bool is_blob);

/* Keeps `count` of the keys, in the order of their `old_ids`. There must be no index. */
bool dictionary_renumber(Job *job, Dictionary *dictionary, const KeyId *old_ids, uint32_t count);

/* Keeps the keys whose ids are marked, in their order, and frees the index and the spare room. It
 * must never have been renumbered. */
bool dictionary_retain(Job *job, Dictionary *dictionary, const bool *keeps);

/* Only interning and finding need the index, so a finished trace does without. */
bool dictionary_build_index(Job *job, Dictionary *dictionary);
void dictionary_drop_index(Job *job, Dictionary *dictionary);

/* The key's id, or NO_KEY. The key must be one of a dictionary's, which are padded. */
KeyId dictionary_find(const Dictionary *dictionary, Bytes key);

Bytes dictionary_key(const Dictionary *dictionary, KeyId id);
bool dictionary_is_blob(const Dictionary *dictionary, KeyId id);

#endif
