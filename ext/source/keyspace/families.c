/* MONITOR shows no replies, but an application that misses stores the key straight away. A family
 * is cache if its keys come to be in that way. Sessions are also written after they are read, but
 * when they are already there. */
#include "source/keyspace/keyspace.h"

#include "base/hash.h"
#include "base/memory.h"
#include "source/formats/redis/capture.h"
#include "source/keyspace/names.h"
#include "trace/rearrange.h"

#include <math.h>

enum {
    LEARNED_KEYS_MAX = 100000,
    FILL_SECONDS = 2, /* within which another connection's write may answer a miss */
    NAME_SLOTS = 2 * KEY_FAMILIES_MAX,
};

/* What the rows so far say of a key. */
typedef struct KeyRecord {
    double expiry;      /* 0 if it is not known to be there */
    uint32_t last_read; /* one past the position of a read that no write has followed, or 0 */
    int64_t size;       /* the latest that is known, or ABSENT */
    bool is_written;    /* by a request */
    bool is_in_census;
    bool has_hit, has_missed; /* by the server's own status */
} KeyRecord;

/* The evidence about a family. */
typedef struct Counts {
    uint64_t creations, fills;     /* writes of a key that was not there; and those after a read */
    uint64_t held_reads, rewrites; /* reads of a key that was there; and the writes after those */
    double size_sum, sized_keys, ttl_sum, ttl_count, write_count;
} Counts;

typedef struct Sorter {
    Job *job;
    Trace *trace;
    Capture *capture; /* NULL unless it has a census */
    KeyFamilies *families;
    KeyRecord *keys; /* by id */
    Counts counts[KEY_FAMILIES_MAX];
    uint16_t slots[NAME_SLOTS]; /* one past a family's index, by the hash of its name */
} Sorter;

/* The last family takes all that there is no room for. */
static uint16_t find_family(Sorter *sorter, Bytes name) {
    KeyFamilies *families = sorter->families;
    name.size = min_size(name.size, KEY_FAMILY_NAME_MAX);
    size_t at = hash_xxh3(name) % NAME_SLOTS;
    for (; sorter->slots[at]; at = (at + 1) % NAME_SLOTS)
        if (bytes_equal(name, bytes_of_text(families->each[sorter->slots[at] - 1].name)))
            return sorter->slots[at] - 1;
    if (families->count >= KEY_FAMILIES_MAX - 1) {
        families->count = KEY_FAMILIES_MAX;
        strcpy(families->each[KEY_FAMILIES_MAX - 1].name, "(others)");
        return KEY_FAMILIES_MAX - 1;
    }
    memcpy(families->each[families->count].name, name.data, name.size);
    sorter->slots[at] = (uint16_t)++families->count;
    return sorter->slots[at] - 1;
}

static bool name_keys(Sorter *sorter) {
    const Dictionary *keys = &sorter->trace->keys;
    KeyNamer *namer = key_namer_create(sorter->job);
    const bool is_captured = sorter->trace->reading.capture;
    for (KeyId id = 0; namer && !is_captured && id < keys->count;
         id += 1 + keys->count / LEARNED_KEYS_MAX)
        key_namer_learn(namer, dictionary_key(keys, id));
    for (KeyId id = 0; namer && id < keys->count && job_step(sorter->job, id); id++) {
        const Bytes key = dictionary_key(keys, id);
        FamilyName name;
        if (!is_captured)
            name = key_namer_name(namer, key);
        sorter->families->family_of[id] =
            find_family(sorter, is_captured ? captured_key_family(key) : bytes_of_text(name.text));
        sorter->keys[id].size = ABSENT;
    }
    memory_free(sorter->job, namer);
    return job_ok(sorter->job);
}

static CacheStatus logged_status(const Trace *trace, uint32_t position) {
    return trace->evidence ? (CacheStatus)trace->evidence[position].cache : CACHE_NOT_LOGGED;
}

static void note_read(Sorter *sorter, uint32_t position, KeyRecord *key, Counts *counts) {
    const Trace *trace = sorter->trace;
    const CacheStatus status = logged_status(trace, position);
    key->has_hit |= status == CACHE_HIT;
    key->has_missed |= status == CACHE_MISS;
    key->expiry = status == CACHE_MISS ? 0 : status == CACHE_HIT ? INFINITY : key->expiry;
    counts->held_reads += key->expiry > trace->times[position];
    key->last_read = position + 1;
    trace->observed[position].cache = status & 15;
}

static void note_write(Sorter *sorter, uint32_t position, KeyRecord *key, Counts *counts) {
    Trace *trace = sorter->trace;
    const double time = trace->times[position];
    const bool is_held = key->expiry > time;
    if (sorter->capture && !is_held && key->last_read > 0 &&
        time - trace->times[key->last_read - 1] <= FILL_SECONDS)
        trace->ops[position] = OP_FILL;
    const bool is_fill = trace->ops[position] == OP_FILL;
    counts->creations += !is_held;
    counts->fills += !is_held && is_fill;
    counts->rewrites += is_held && is_fill;
    if (is_fill && key->last_read > 0 &&
        logged_status(trace, key->last_read - 1) == CACHE_NOT_LOGGED)
        trace->observed[key->last_read - 1].cache = CACHE_MISS;
    key->last_read = 0;
    key->is_written = true;
}

static bool gather_counts(Sorter *sorter) {
    const Trace *trace = sorter->trace;
    const uint32_t census_count = sorter->capture ? sorter->capture->census_count : 0;
    for (uint32_t i = 0; i < trace->count && job_step(sorter->job, i); i++) {
        KeyRecord *key = &sorter->keys[trace->ids[i]];
        const uint16_t index = sorter->families->family_of[trace->ids[i]];
        KeyFamily *family = &sorter->families->each[index];
        Counts *counts = &sorter->counts[index];
        const double ttl = trace->ttls ? trace->ttls[i] : 0;
        if (op_is_read(trace->ops[i])) {
            family->reads++;
            note_read(sorter, i, key, counts);
        } else if (trace->ops[i] == OP_DELETE) {
            key->expiry = 0;
        } else {
            key->is_in_census |= i < census_count;
            if (i >= census_count) {
                note_write(sorter, i, key, counts);
                counts->write_count++;
                counts->ttl_count += ttl > 0;
                counts->ttl_sum += fmax(ttl, 0);
            }
            key->expiry = ttl > 0 ? trace->times[i] + ttl : INFINITY;
            family->has_expiring_keys |= ttl > 0;
            family->has_lasting_keys |= ttl == 0;
        }
        key->size = trace_size_at(trace, i) >= 0 ? trace->sizes[i] : key->size;
    }
    return job_ok(sorter->job);
}

static bool measure_families(Sorter *sorter) {
    const Trace *trace = sorter->trace;
    uint32_t *key_sizes = trace_key_sizes(sorter->job, trace);
    for (KeyId id = 0; key_sizes && id < trace->keys.count; id++) {
        const KeyRecord *key = &sorter->keys[id];
        const uint16_t index = sorter->families->family_of[id];
        const bool is_held = sorter->capture ? key->is_in_census : key->is_written || key->has_hit;
        sorter->counts[index].sized_keys += key->size != ABSENT;
        sorter->counts[index].size_sum += fmax((double)key->size, 0);
        sorter->families->each[index].keys += is_held;
        sorter->families->each[index].bytes +=
            is_held ? key_sizes[id] + (uint64_t)fmax((double)key->size, 0) : 0;
    }
    memory_free(sorter->job, key_sizes);
    for (size_t i = 0; sorter->capture && i < sorter->capture->extra_count; i++) {
        KeyFamily *family =
            &sorter->families
                 ->each[find_family(sorter, bytes_of_text(sorter->capture->extras[i].family))];
        family->has_expiring_keys |= sorter->capture->extras[i].has_ttl;
        family->has_lasting_keys |= !sorter->capture->extras[i].has_ttl;
    }
    return job_ok(sorter->job);
}

/* A log with no write at all cannot tell one kind from another. */
static void judge_families(Sorter *sorter) {
    const Reading *reading = &sorter->trace->reading;
    for (size_t i = 0; i < sorter->families->count; i++) {
        KeyFamily *family = &sorter->families->each[i];
        const Counts *counts = &sorter->counts[i];
        const bool is_filled = counts->fills > 0 && 5 * counts->fills >= counts->creations &&
                               5 * counts->rewrites <= 4 * counts->held_reads;
        family->has_durable_name = family_name_is_durable(family->name);
        if (!sorter->capture && reading->writes + reading->fills == 0)
            family->kind = KEYS_CACHE;
        else if (!family->has_expiring_keys && !family->has_lasting_keys && family->keys == 0)
            family->kind = family->reads > 0 ? KEYS_ABSENT : KEYS_CACHE;
        else
            family->kind = is_filled && !family->has_durable_name && i < KEY_FAMILIES_MAX - 1
                               ? KEYS_CACHE
                               : KEYS_DURABLE;
        family->ttl =
            2 * counts->ttl_count > counts->write_count ? counts->ttl_sum / counts->ttl_count : 0;
    }
}

/* A key that the census lacks, and that is read and never written, either does not exist or was
 * stored while the census was being taken. The server's count of misses tells how many do not
 * exist. */
static double share_that_is_missing(const Sorter *sorter) {
    const Trace *trace = sorter->trace;
    double unexplained = 0, explained = 0;
    for (uint32_t i = 0; i < trace->count; i++) {
        const KeyRecord *key = &sorter->keys[trace->ids[i]];
        const bool is_absent =
            sorter->families->each[sorter->families->family_of[trace->ids[i]]].kind == KEYS_ABSENT;
        if (trace->ops[i] == OP_GET && (is_absent || trace->observed[i].cache == CACHE_MISS))
            explained++;
        else if (trace->ops[i] == OP_GET)
            unexplained += !key->is_in_census && !key->is_written;
    }
    const Capture *capture = sorter->capture;
    const double other_lookups = fmax(capture->hits + capture->misses - capture->reads, 0);
    return ((capture->misses - other_lookups) * capture->rate - explained) / fmax(unexplained, 1);
}

static bool is_never_stored(const Sorter *sorter, KeyId id, double missing_share) {
    const KeyRecord *key = &sorter->keys[id];
    if (key->is_written || key->is_in_census || key->has_hit)
        return false;
    return key->has_missed ||
           sorter->families->each[sorter->families->family_of[id]].kind == KEYS_ABSENT ||
           (double)(hash_mix(id + UINT64_C(1)) >> 11) < missing_share * 0x1p53;
}

static void revise_read(Sorter *sorter, uint32_t position, double missing_share) {
    Trace *trace = sorter->trace;
    const KeyId id = trace->ids[position];
    const KeyRecord *key = &sorter->keys[id];
    KeyFamily *family = &sorter->families->each[sorter->families->family_of[id]];
    const Counts *counts = &sorter->counts[sorter->families->family_of[id]];
    Observation *observed = &trace->observed[position];
    if (trace->ops[position] == OP_PASS || is_never_stored(sorter, id, missing_share)) {
        sorter->families->doubtful_reads += !sorter->capture && !key->has_missed;
        trace->ops[position] = OP_PASS;
        *observed = (Observation){CACHE_MISS, PASS_NEVER_STORED};
        return;
    }
    if (observed->cache == CACHE_NOT_LOGGED && (counts->fills > 0 || sorter->capture))
        observed->cache = CACHE_HIT;
    family->hits += observed->cache != CACHE_MISS;
    if (key->size == ABSENT && counts->sized_keys > 0) {
        trace->sizes[position] = (int64_t)(counts->size_sum / counts->sized_keys);
        trace->reading.guessed_sizes++;
    }
    if (!key->is_written && family->ttl > 0)
        trace->ttls[position] = family->ttl;
}

static bool revise_rows(Sorter *sorter) {
    Trace *trace = sorter->trace;
    const double missing_share = sorter->capture ? share_that_is_missing(sorter) : 0;
    for (uint32_t i = 0; i < trace->count && job_step(sorter->job, i); i++) {
        const uint16_t index = sorter->families->family_of[trace->ids[i]];
        const Counts *counts = &sorter->counts[index];
        if (op_is_read(trace->ops[i]))
            revise_read(sorter, i, missing_share);
        else if (trace->ops[i] != OP_DELETE && sorter->keys[trace->ids[i]].size == ABSENT &&
                 counts->sized_keys > 0)
            trace->sizes[i] = (int64_t)(counts->size_sum / counts->sized_keys);
    }
    return job_ok(sorter->job);
}

/* A durable key that is written after it is read is changed, and was not missing. */
static void undo_durable_fills(Sorter *sorter) {
    Trace *trace = sorter->trace;
    for (uint32_t i = 0; i < trace->count; i++) {
        const KeyRecord *key = &sorter->keys[trace->ids[i]];
        const uint16_t index = sorter->families->family_of[trace->ids[i]];
        if (sorter->families->each[index].kind != KEYS_DURABLE ||
            (sorter->counts[index].rewrites == 0 && !key->is_in_census))
            continue;
        if (trace->ops[i] == OP_FILL)
            trace->ops[i] = OP_SET;
        else if (logged_status(trace, i) == CACHE_NOT_LOGGED &&
                 (key->is_in_census || !sorter->capture))
            trace->observed[i].cache = CACHE_NOT_LOGGED;
    }
}

/* Puts a write before the first read of each key that was there although the census lacks it. */
static bool add_unlisted_keys(Job *job, Trace *trace) {
    uint32_t *positions =
        memory_resize(job, NULL, (uint64_t)trace->count + trace->keys.count, sizeof *positions);
    uint32_t count = 0;
    for (uint32_t i = 0, next_id = 0; positions && i < trace->count; i++) {
        const bool is_first = trace->ids[i] == next_id;
        next_id += is_first;
        if (is_first && trace->ops[i] == OP_GET && trace->observed[i].cache == CACHE_HIT)
            positions[count++] = i;
        positions[count++] = i;
    }
    if (!positions || !trace_take_rows(job, trace, positions, count))
        return false;
    for (uint32_t i = 0; i + 1 < count; i++)
        if (positions[i] == positions[i + 1])
            trace->ops[i] = OP_SET;
    memory_free(job, positions);
    return true;
}

static bool take_frequencies(Job *job, const Trace *trace, Capture *capture) {
    if (!trace->evidence || capture->census_count == 0)
        return true;
    capture->frequencies = memory_resize(job, NULL, capture->census_count, 1);
    for (uint32_t i = 0; capture->frequencies && i < capture->census_count; i++)
        capture->frequencies[i] = (uint8_t)trace->evidence[i].client;
    return job_ok(job);
}

/* Brings a sampled log's totals into line with its new passes. */
static void add_passes_to_sample(const Trace *trace) {
    Sample *sample = (Sample *)trace->sample;
    double passes = 0;
    for (uint32_t i = 0; i < trace->count; i++)
        passes += trace->ops[i] == OP_PASS;
    const double share =
        fmin(passes / sample->scale / fmax(sample_end(sample)->totals[TOTAL_READS], 1), 1);
    for (size_t i = 0; i < sample->milestone_count; i++)
        sample->milestones[i].totals[TOTAL_PASSES] =
            share * sample->milestones[i].totals[TOTAL_READS];
}

bool key_families_learn(Job *job, Trace *trace) {
    Capture *capture = trace->reading.capture;
    Sorter *sorter = memory_allocate(job, 1, sizeof *sorter);
    KeyFamilies *families = memory_allocate(job, 1, sizeof *families);
    if (!sorter || !families)
        return false;
    *sorter = (Sorter){job, trace, capture && capture->has_census ? capture : NULL, families,
                       memory_allocate(job, trace->keys.count, sizeof(KeyRecord))};
    families->family_of = memory_resize(job, NULL, trace->keys.count, sizeof *families->family_of);
    trace->observed = memory_allocate(job, trace->count, sizeof *trace->observed);
    trace->ops = trace->ops ? trace->ops : memory_allocate(job, trace->count, sizeof *trace->ops);
    job_stage(job, "sorting the keys into families", 0);
    if (!job_ok(job) || !name_keys(sorter) || !gather_counts(sorter) || !measure_families(sorter) ||
        (capture && !take_frequencies(job, trace, capture)))
        return false;
    judge_families(sorter);
    undo_durable_fills(sorter);
    if (!revise_rows(sorter))
        return false;
    const bool has_census = sorter->capture;
    memory_free(job, sorter->keys);
    memory_free(job, sorter);
    memory_free(job, trace->evidence);
    trace->evidence = NULL;
    trace->key_families = families;
    if (trace->sample) {
        add_passes_to_sample(trace);
        return true;
    }
    return (!has_census || add_unlisted_keys(job, trace)) && trace_recount(job, trace);
}
