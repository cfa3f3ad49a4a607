#include "source/keyspace/names.h"

#include "base/hash.h"
#include "base/memory.h"
#include "source/input/scan.h"
#include "text/mask.h"

enum {
    SLOTS = 1 << 14,
    DEPTH_MAX = 5,     /* the segments after this many are one * */
    WORDS_MAX = 32,    /* in one place, past which they are names of things */
    RARE_WORDS_MAX = 8 /* the same, for words that only a key or two has */
};

/* The start of some keys, up to the end of a segment. */
typedef struct Prefix {
    uint64_t hash; /* 0 in a free slot */
    uint32_t keys;
    uint32_t words, rare_words; /* that follow it */
} Prefix;

struct KeyNamer {
    Prefix prefixes[SLOTS];
    size_t count;
};

KeyNamer *key_namer_create(Job *job) {
    KeyNamer *namer = memory_allocate(job, 1, sizeof *namer);
    if (namer)
        namer->prefixes[1].hash = 1;
    return namer;
}

/* The slot that has the hash, or else the free one where it belongs. The root's hash is 1. */
static size_t find_slot(const KeyNamer *namer, uint64_t hash) {
    size_t at = hash % SLOTS;
    while (namer->prefixes[at].hash != hash && namer->prefixes[at].hash != 0)
        at = (at + 1) % SLOTS;
    return at;
}

static uint64_t extend(uint64_t prefix, Bytes segment) {
    return hash_mix(prefix + hash_xxh3(segment)) | 1;
}

/* Takes a segment off the front, and the mark after it. */
static Bytes take_segment(Bytes *rest) {
    Bytes segment = scan_first(*rest, scan_find_either(*rest, ':', '/'));
    *rest = bytes_after(*rest, min_size(segment.size + 1, rest->size));
    return segment;
}

/* A top-level prefix is seldom a name, so more of those are allowed. */
static bool is_open(const Prefix *prefix) {
    const unsigned times = prefix->hash == 1 ? 4 : 1;
    return prefix->words > times * WORDS_MAX || prefix->rare_words > times * RARE_WORDS_MAX;
}

uint64_t key_database(Bytes key) {
    uint64_t database;
    size_t digits = scan_read_digits(key, &database);
    return digits > 0 && digits <= 2 && digits < key.size && key.data[digits] == ':' ? database : 0;
}

static size_t database_size(Bytes key) {
    return key_database(key) > 0 ? scan_find(key, ':') + 1 : 0;
}

void key_namer_learn(KeyNamer *namer, Bytes key) {
    const Masked masked = mask_key(bytes_after(key, database_size(key)), false);
    Bytes rest = masked_bytes(&masked);
    Prefix *parent = &namer->prefixes[1];
    for (int depth = 0; depth < DEPTH_MAX && rest.size > 0; depth++) {
        Bytes segment = take_segment(&rest);
        const uint64_t hash = extend(parent->hash, is_open(parent) ? bytes_of_text("*") : segment);
        Prefix *prefix = &namer->prefixes[find_slot(namer, hash)];
        if (prefix->hash == 0 && 2 * namer->count++ >= SLOTS)
            return;
        prefix->hash = hash;
        const bool is_id = scan_is(segment, "*");
        prefix->keys++;
        if (!is_open(parent) && !is_id) {
            parent->words += prefix->keys == 1;
            parent->rare_words += prefix->keys == 1;
            parent->rare_words -= prefix->keys == 3;
        }
        parent = prefix;
    }
}

static void append(FamilyName *name, size_t *size, Bytes text) {
    for (size_t i = 0; i < text.size && *size + 1 < KEY_FAMILY_NAME_MAX; i++) {
        const uint8_t byte = text.data[i];
        const bool is_plain = byte > ' ' && byte < 0x7f && byte != '#' && byte != '*';
        if (is_plain || *size == 0 || name->text[*size - 1] != '*')
            name->text[(*size)++] = (char)(is_plain ? byte : '*');
    }
}

FamilyName key_namer_name(const KeyNamer *namer, Bytes key) {
    FamilyName name = {0};
    size_t size = 0;
    append(&name, &size, scan_first(key, database_size(key)));
    const Masked masked = mask_key(bytes_after(key, size), false);
    Bytes rest = masked_bytes(&masked);
    const Prefix *parent = &namer->prefixes[1];
    bool hides_something = false;
    for (int depth = 0; rest.size > 0 || depth == 0; depth++) {
        Bytes segment = take_segment(&rest);
        const Bytes mark = {segment.data + segment.size, rest.size > 0};
        if (is_open(parent))
            segment = bytes_of_text("*");
        hides_something |= scan_find(segment, '*') < segment.size;
        /* Below a prefix that was never seen, it is unknown which words are names of things. */
        if (depth == DEPTH_MAX || parent->hash == 0 || (rest.size == 0 && !hides_something)) {
            append(&name, &size, bytes_of_text("*"));
            break;
        }
        append(&name, &size, segment);
        append(&name, &size, mark);
        parent = &namer->prefixes[find_slot(namer, extend(parent->hash, segment))];
    }
    if (!strchr(name.text, '*'))
        name.text[size] = '*';
    return name;
}

bool family_name_is_durable(const char *name) {
    static const char *const words[] = {
        "sess",   "session", "sessions", "phpredis",  "sid",      "lock",    "locks",    "redlock",
        "mutex",  "queue",   "queues",   "job",       "jobs",     "bull",    "bullmq",   "celery",
        "kombu",  "sidekiq", "resque",   "rq",        "asynq",    "horizon", "stream",   "token",
        "tokens", "otp",     "nonce",    "ratelimit", "throttle", "counter", "counters", "cart"};
    for (Bytes rest = bytes_of_text(name); rest.size > 0;) {
        size_t size = 0;
        while (size < rest.size && scan_is_letter(rest.data[size]))
            size++;
        for (size_t i = 0; i < COUNT_OF(words); i++)
            if (bytes_match(scan_first(rest, size), words[i]))
                return true;
        rest = bytes_after(rest, max_size(size, 1));
    }
    return false;
}
