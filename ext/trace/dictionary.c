/* An open-addressed table of slots over an arena of records, at most half full.
 *
 *   slot:    | top 24 bits of the hash | record's offset + 1, 40 bits |     0 if empty
 *   record:  | id, 4 bytes | label, 4 bytes | the key's bytes |
 *
 * A lookup thus touches two places in memory, and both are fetched well before they are needed. */
#include "trace/dictionary.h"

#include "base/hash.h"
#include "base/memory.h"
#include "text/number.h"

enum {
    OFFSET_BITS = 40,
    FEWEST_SLOTS = 64,
    GROUP_SIZE = 64 /* keys whose memory is fetched together */
};

static const uint64_t offset_mask = ((uint64_t)1 << OFFSET_BITS) - 1;

static uint64_t make_slot(uint64_t hash, uint64_t offset) {
    return (hash & ~offset_mask) | (offset + 1);
}

static const uint8_t *slot_record(const Dictionary *dictionary, uint64_t slot) {
    return dictionary->records + ((slot & offset_mask) - 1);
}

static Bytes record_key(const uint8_t *record) {
    return (Bytes){record + RECORD_HEADER_SIZE, load_le32(record + 4) >> 1};
}

Bytes dictionary_key(const Dictionary *dictionary, KeyId id) {
    return record_key(dictionary->records + dictionary->offsets[id]);
}

bool dictionary_is_blob(const Dictionary *dictionary, KeyId id) {
    return load_le32(dictionary->records + dictionary->offsets[id] + 4) & 1;
}

/* A key of up to KEY_PADDING bytes as two words, with the padding masked off. Hashing and
 * comparing those costs no branch on the length, which would often be mispredicted. */
typedef struct Words {
    uint64_t front, back;
} Words;

ALWAYS_INLINE Words words_of(const uint8_t *key, size_t size) {
    static const uint8_t ones_then_zeros[2 * KEY_PADDING] = {
        255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255};
    const uint8_t *mask = ones_then_zeros + KEY_PADDING - size;
    return (Words){load_le64(key) & load_le64(mask), load_le64(key + 8) & load_le64(mask + 8)};
}

ALWAYS_INLINE bool same_key(Bytes a, Bytes b) {
    if (a.size > KEY_PADDING)
        return bytes_equal(a, b);
    Words ours = words_of(a.data, a.size);
    Words theirs = words_of(b.data, a.size);
    return ((ours.front ^ theirs.front) | (ours.back ^ theirs.back) | (a.size ^ b.size)) == 0;
}

ALWAYS_INLINE uint64_t fold_product(uint64_t a, uint64_t b) {
    Uint128 product = (Uint128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

ALWAYS_INLINE uint64_t hash_key(uint64_t seed, Bytes key) {
    if (key.size > KEY_PADDING)
        return XXH3_64bits_withSeed(key.data, key.size, seed);
    Words words = words_of(key.data, key.size);
    uint64_t both = fold_product(words.front ^ seed, words.back ^ (seed << 32 | seed >> 32));
    return fold_product(both ^ key.size, 0x9e3779b97f4a7c15);
}

/* From `index` on, the first slot that is empty or bears this hash. */
ALWAYS_INLINE uint64_t next_candidate(const Dictionary *dictionary, uint64_t index, uint64_t hash) {
    for (;; index++) {
        index &= dictionary->slot_count - 1;
        uint64_t slot = dictionary->slots[index];
        if ((slot ^ hash) <= offset_mask || slot == 0)
            return index;
    }
}

/* The key's slot, or the empty one where it belongs. */
ALWAYS_INLINE uint64_t *find_slot(const Dictionary *dictionary, uint64_t index, uint64_t hash,
                                  Bytes key) {
    for (;; index++) {
        index = next_candidate(dictionary, index, hash);
        uint64_t *slot = &dictionary->slots[index];
        if (*slot == 0 || same_key(key, record_key(slot_record(dictionary, *slot))))
            return slot;
    }
}

KeyId dictionary_find(const Dictionary *dictionary, Bytes key) {
    uint64_t hash = hash_key(dictionary->seed, key);
    uint64_t slot = *find_slot(dictionary, hash, hash, key);
    return slot ? load_le32(slot_record(dictionary, slot)) : NO_KEY;
}

static bool reserve(Job *job, Dictionary *dictionary, uint32_t keys, size_t key_bytes) {
    uint64_t size = dictionary->records_size + keys * RECORD_HEADER_SIZE + key_bytes + KEY_PADDING;
    if (size > offset_mask)
        return job_fail(job, "the distinct keys take more than the limit of 1 TiB; use digests");
    uint8_t *records =
        memory_reserve(job, dictionary->records, &dictionary->records_capacity, size, 1);
    if (!records)
        return false;
    dictionary->records = records;
    uint64_t *offsets = memory_reserve(job, dictionary->offsets, &dictionary->offsets_capacity,
                                       (uint64_t)dictionary->count + keys, sizeof *offsets);
    if (!offsets)
        return false;
    dictionary->offsets = offsets;
    return true;
}

/* Writes a record into room already reserved, and returns its offset. */
static uint64_t write_record(Dictionary *dictionary, Bytes key, uint32_t label) {
    uint64_t offset = dictionary->records_size;
    uint8_t *record = dictionary->records + offset;
    store_le32(record, dictionary->count);
    store_le32(record + 4, label);
    memmove(record + RECORD_HEADER_SIZE, key.data, key.size);
    dictionary->records_size += RECORD_HEADER_SIZE + key.size;
    dictionary->offsets[dictionary->count++] = offset;
    return offset;
}

bool dictionary_append(Job *job, Dictionary *dictionary, Bytes key, bool is_blob) {
    if (!reserve(job, dictionary, 1, key.size))
        return false;
    write_record(dictionary, key, key_label(key.size, is_blob));
    return true;
}

bool dictionary_renumber(Job *job, Dictionary *dictionary, const KeyId *old_ids, uint32_t count) {
    uint64_t *offsets = memory_resize(job, NULL, count, sizeof *offsets);
    if (!offsets)
        return false;
    for (KeyId id = 0; id < count; id++) {
        offsets[id] = dictionary->offsets[old_ids[id]];
        store_le32(dictionary->records + offsets[id], id);
        if (!job_step(job, id))
            return false;
    }
    memory_free(job, dictionary->offsets);
    dictionary->offsets = offsets;
    dictionary->offsets_capacity = dictionary->count = count;
    return true;
}

bool dictionary_retain(Job *job, Dictionary *dictionary, const bool *keeps) {
    dictionary_drop_index(job, dictionary);
    const Dictionary old = *dictionary;
    dictionary->count = 0;
    dictionary->records_size = 0;
    for (KeyId id = 0; id < old.count && job_step(job, id); id++) {
        Bytes key = dictionary_key(&old, id);
        if (keeps[id])
            write_record(dictionary, key, key_label(key.size, dictionary_is_blob(&old, id)));
    }
    dictionary->records_capacity = dictionary->records_size + KEY_PADDING;
    dictionary->records = memory_resize(job, old.records, dictionary->records_capacity, 1);
    dictionary->offsets_capacity = dictionary->count;
    dictionary->offsets = memory_resize(job, old.offsets, dictionary->count, sizeof *old.offsets);
    return job_ok(job);
}

void dictionary_drop_index(Job *job, Dictionary *dictionary) {
    memory_free(job, dictionary->slots);
    dictionary->slots = NULL;
    dictionary->slot_count = 0;
}

static bool build_index(Job *job, Dictionary *dictionary, uint64_t room_for) {
    uint64_t slot_count = power_of_two_from(max_u64(2 * room_for, FEWEST_SLOTS));
    dictionary_drop_index(job, dictionary);
    uint64_t *slots = memory_allocate(job, slot_count, sizeof *slots);
    if (!slots)
        return false;
    dictionary->slots = slots;
    dictionary->slot_count = slot_count;
    /* A log's keys may come from strangers, who must not be able to make them collide. */
    dictionary->seed = hash_mix((uintptr_t)slots);

    uint64_t mask = slot_count - 1;
    for (KeyId first = 0; first < dictionary->count; first += GROUP_SIZE) {
        uint64_t hashes[GROUP_SIZE];
        uint32_t count = (uint32_t)min_u64(GROUP_SIZE, dictionary->count - first);
        for (uint32_t i = 0; i < count; i++) {
            hashes[i] = hash_key(dictionary->seed, dictionary_key(dictionary, first + i));
            __builtin_prefetch(&slots[hashes[i] & mask]);
        }
        for (uint32_t i = 0; i < count; i++) {
            uint64_t index = hashes[i] & mask;
            while (slots[index] != 0)
                index = (index + 1) & mask;
            slots[index] = make_slot(hashes[i], dictionary->offsets[first + i]);
        }
        /* Early steps each touch a new huge page, so this looks up more often than most loops. */
        if (first % (GROUP_SIZE * GROUP_SIZE) == 0 && !job_advance(job, 0))
            return false;
    }
    return true;
}

bool dictionary_build_index(Job *job, Dictionary *dictionary) {
    return build_index(job, dictionary, dictionary->count);
}

/* Interns up to GROUP_SIZE keys, for which there is room. Returns the end of their bytes. */
static const uint8_t *intern_group(Dictionary *dictionary, const uint8_t *bytes,
                                   const uint32_t *labels, uint32_t count, KeyId *ids) {
    uint64_t hashes[GROUP_SIZE];
    uint64_t candidates[GROUP_SIZE];
    const uint8_t *at = bytes;
    for (uint32_t i = 0; i < count; at += labels[i++] >> 1) {
        hashes[i] = hash_key(dictionary->seed, (Bytes){at, labels[i] >> 1});
        __builtin_prefetch(&dictionary->slots[hashes[i] & (dictionary->slot_count - 1)]);
    }
    for (uint32_t i = 0; i < count; i++) {
        candidates[i] = next_candidate(dictionary, hashes[i], hashes[i]);
        const uint8_t *near =
            dictionary->records + (dictionary->slots[candidates[i]] & offset_mask);
        __builtin_prefetch(near);
        __builtin_prefetch(near + RECORD_HEADER_SIZE + KEY_PADDING - 2);
    }
    at = bytes;
    for (uint32_t i = 0; i < count; at += labels[i++] >> 1) {
        Bytes key = {at, labels[i] >> 1};
        uint64_t *slot = find_slot(dictionary, candidates[i], hashes[i], key);
        if (*slot == 0)
            *slot = make_slot(hashes[i], write_record(dictionary, key, labels[i]));
        ids[i] = load_le32(slot_record(dictionary, *slot));
    }
    return at;
}

bool dictionary_intern(Job *job, Dictionary *dictionary, const KeyBatch *batch, KeyId *ids) {
    size_t key_bytes = 0;
    for (uint32_t i = 0; i < batch->count; i++)
        key_bytes += batch->labels[i] >> 1;
    if (!reserve(job, dictionary, batch->count, key_bytes))
        return false;
    const uint8_t *bytes = batch->bytes;
    for (uint32_t first = 0; first < batch->count; first += GROUP_SIZE) {
        uint32_t count = (uint32_t)min_u64(GROUP_SIZE, batch->count - first);
        uint64_t room_for = (uint64_t)dictionary->count + count;
        if (2 * room_for > dictionary->slot_count && !build_index(job, dictionary, room_for))
            return false;
        bytes = intern_group(dictionary, bytes, batch->labels + first, count, ids + first);
    }
    return true;
}

/* Numbers. A slot is two words, the number and its id + 1, so a lookup touches one place. */

/* The index is at most four fifths full: a few more probes cost less than fresh memory does. */
static uint64_t number_words_for(uint64_t keys) {
    return 2 * (keys + keys / 4 + 1);
}

ALWAYS_INLINE uint64_t number_place(const Dictionary *dictionary, uint64_t number) {
    return 2 * hash_mix(number ^ dictionary->seed) & (dictionary->slot_count - 1);
}

/* From `place` on, the number's slot or the empty one where it belongs. */
ALWAYS_INLINE uint64_t *find_number(const Dictionary *dictionary, uint64_t place, uint64_t number) {
    uint64_t *slots = dictionary->slots;
    while (slots[place] != number && slots[place + 1] != 0)
        place = (place + 2) & (dictionary->slot_count - 1);
    return &slots[place];
}

static bool grow_number_index(Job *job, Dictionary *dictionary, uint64_t room_for) {
    const Dictionary old = *dictionary;
    uint64_t slot_count = power_of_two_from(max_u64(number_words_for(room_for), FEWEST_SLOTS));
    uint64_t *slots = memory_allocate(job, slot_count, sizeof *slots);
    if (!slots)
        return false;
    dictionary->slots = slots;
    dictionary->slot_count = slot_count;
    /* The seed is kept, so that the old slots move over nearly in order. */
    dictionary->seed = old.slots ? old.seed : hash_mix((uintptr_t)slots);
    for (uint64_t i = 0; old.slots && i < old.slot_count && job_step(job, i / 2); i += 2)
        if (old.slots[i + 1] != 0)
            memcpy(find_number(dictionary, number_place(dictionary, old.slots[i]), old.slots[i]),
                   &old.slots[i], 2 * sizeof *slots);
    memory_free(job, old.slots);
    return job_ok(job);
}

bool dictionary_intern_numbers(Job *job, Dictionary *dictionary, const uint64_t *numbers,
                               uint32_t count, KeyId *ids) {
    enum { DIGITS_MAX = 20, AHEAD = 32 };
    const uint64_t room_for = (uint64_t)dictionary->count + count;
    if (!reserve(job, dictionary, count, (size_t)count * DIGITS_MAX) ||
        (number_words_for(room_for) > dictionary->slot_count &&
         !grow_number_index(job, dictionary, room_for)))
        return false;
    const Dictionary index = *dictionary;
    for (uint32_t i = 0; i < count; i++) {
        if (i + AHEAD < count)
            __builtin_prefetch(&index.slots[number_place(&index, numbers[i + AHEAD])]);
        uint64_t *slot = find_number(&index, number_place(&index, numbers[i]), numbers[i]);
        if (slot[1] == 0) {
            char digits[DIGITS_MAX];
            const char *first = number_write_digits(numbers[i], digits + DIGITS_MAX);
            const Bytes key = {(const uint8_t *)first, (size_t)(digits + DIGITS_MAX - first)};
            write_record(dictionary, key, key_label(key.size, false));
            slot[0] = numbers[i];
            slot[1] = dictionary->count;
        }
        ids[i] = (KeyId)(slot[1] - 1);
    }
    return true;
}
