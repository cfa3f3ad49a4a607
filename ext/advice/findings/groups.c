#include "advice/findings/groups.h"

#include "base/memory.h"

enum { GROUP_SIZE_MAX = 120, BATCH = 256 };

/* The position after the first of `set` from `start` on, or 0 if there is none. */
static size_t after_first(Bytes key, size_t start, const char *set) {
    for (size_t i = start; i < key.size; i++)
        if (byte_is_among(key.data[i], set))
            return i + 1;
    return 0;
}

size_t keys_shared_prefix(const Dictionary *keys) {
    Bytes first = dictionary_key(keys, 0);
    size_t shared = min_size(first.size, GROUP_SIZE_MAX);
    for (KeyId id = 1; id < keys->count && shared > 0; id++) {
        Bytes key = dictionary_key(keys, id);
        shared = min_size(shared, key.size);
        while (shared > 0 && memcmp(key.data, first.data, shared) != 0)
            shared--;
    }
    while (shared > 0 && !byte_is_among(first.data[shared - 1], "/:"))
        shared--;
    return shared;
}

static size_t end_of_path_group(Bytes key, size_t shared) {
    const uint8_t *scheme_end = memmem(key.data, key.size, "://", 3);
    size_t host = scheme_end && scheme_end + 2 == key.data + after_first(key, 0, "/")
                      ? (size_t)(scheme_end - key.data) + 3
                      : 0;
    size_t start = max_size(after_first(key, host, "/"), shared);
    size_t end = after_first(key, start, "/?");
    return end > 0 ? end : start;
}

/* A number alone, such as that of a Redis database, is no part. */
static size_t end_of_name_group(Bytes key, size_t shared) {
    size_t start = shared;
    while (start < key.size && byte_is_among(key.data[start], "0123456789"))
        start++;
    if (start > shared && (start == key.size || key.data[start++] != ':'))
        return shared;
    size_t end = after_first(key, start, ":");
    if (end == 0)
        end = after_first(key, start, "_-.|#\t ");
    return end > 0 ? end : start;
}

Bytes key_group(Bytes key, size_t shared) {
    key.size = min_size(key.size, GROUP_SIZE_MAX);
    size_t first = after_first(key, 0, "/?");
    bool is_path = first > 0 && key.data[first - 1] == '/';
    return (Bytes){key.data,
                   is_path ? end_of_path_group(key, shared) : end_of_name_group(key, shared)};
}

KeyId *keys_group(Job *job, const Dictionary *keys, Dictionary *groups) {
    KeyId *group_of = memory_resize(job, NULL, keys->count, sizeof *group_of);
    uint8_t *bytes = memory_allocate(job, BATCH * GROUP_SIZE_MAX + KEY_PADDING, 1);
    uint32_t labels[BATCH];
    size_t shared = keys_shared_prefix(keys);
    for (KeyId first = 0; first < keys->count && job_advance(job, 0); first += BATCH) {
        KeyBatch batch = {bytes, labels, (uint32_t)min_u64(BATCH, keys->count - first)};
        uint8_t *end = bytes;
        for (uint32_t i = 0; i < batch.count; i++) {
            Bytes group = key_group(dictionary_key(keys, first + i), shared);
            end = mempcpy(end, group.data, group.size);
            labels[i] = key_label(group.size, false);
        }
        dictionary_intern(job, groups, &batch, group_of + first);
    }
    dictionary_drop_index(job, groups);
    memory_free(job, bytes);
    return job_ok(job) ? group_of : NULL;
}
