#include "hll/sketch.h"

#include "base/memory.h"
#include "base/murmur.h"
#include "text/mask.h"
#include "text/number.h"

#define REDIS_SEED 0xadc83b19

const char *const hll_hash_names[HLL_HASH_COUNT] = {"xxh3", "redis", "postgres", "postgres_int4",
                                                    "postgres_int8"};

/* '007' and '7.0' are not the key 7, so only an integer's own spelling will do. */
static bool parse_integer(Bytes key, int64_t *integer) {
    Number number;
    if (!number_parse(key, &number) || !number.is_whole)
        return false;
    *integer = number.integer;
    NumberText digits;
    return bytes_equal(key, number_integer_text(*integer, &digits));
}

static bool hash_integer(Job *job, HllHash hash, Bytes key, uint64_t *hashed) {
    size_t size = hash == HLL_POSTGRES_INT4 ? 4 : 8;
    int64_t integer;
    if (!parse_integer(key, &integer))
        return job_fail(job,
                        "the hash '%s' takes integers in plain digits, not the key "
                        "%s; cast it to INTEGER, or use the hash 'postgres' for text",
                        hll_hash_names[hash], mask_quote_key(key).text);
    if (size == 4 && (integer < INT32_MIN || integer > INT32_MAX))
        return job_fail(job,
                        "the key %s does not fit the hash 'postgres_int4'; use 'postgres_int8', "
                        "and hll_hash_bigint in PostgreSQL",
                        mask_quote_key(key).text);
    uint8_t bytes[8];
    store_le64(bytes, (uint64_t)integer);
    *hashed = murmur3_64((Bytes){bytes, size});
    return true;
}

bool hll_hash_key_as_peer(Job *job, HllHash hash, Bytes key, uint64_t *hashed) {
    switch (hash) {
    case HLL_REDIS: *hashed = murmur2_64a(key, REDIS_SEED); return true;
    case HLL_POSTGRES: *hashed = murmur3_64(key); return true;
    default: return hash_integer(job, hash, key, hashed);
    }
}

static void add_entries_to_registers(uint8_t *registers, int precision, const EntrySet *entries) {
    EntryCursor cursor;
    entries_begin(&cursor, entries);
    for (uint32_t entry; entries_next(&cursor, &entry);)
        registers_add(registers, precision, hash_of_entry(entry));
}

static void add_to_registers(uint8_t *registers, int precision, const Hll *from) {
    if (from->registers)
        registers_merge(registers, precision, from->registers, from->precision);
    else
        add_entries_to_registers(registers, precision, &from->entries);
}

bool hll_make_dense(Job *job, Hll *sketch, int precision) {
    if (sketch->registers && sketch->precision == precision)
        return true;
    Hll dense = {precision, sketch->hash};
    dense.registers = memory_allocate(job, register_count(precision), 1);
    if (!dense.registers)
        return false;
    add_to_registers(dense.registers, precision, sketch);
    hll_free(job, sketch);
    *sketch = dense;
    return true;
}

static bool enforce_entry_limit(Job *job, Hll *sketch) {
    return sketch->entries.count <= hll_entry_limit(sketch->precision) ||
           hll_make_dense(job, sketch, sketch->precision);
}

bool hll_add_hash(Job *job, Hll *sketch, uint64_t hashed) {
    /* PostgreSQL gives such a hash the value 0. The empty string is the one key likely to have it.
     */
    if (hashed >> sketch->precision == 0 && hll_hash_is_postgres(sketch->hash))
        return true;
    if (sketch->registers) {
        registers_add(sketch->registers, sketch->precision, hashed);
        return true;
    }
    uint32_t count_before = sketch->entries.count;
    return entries_insert(job, &sketch->entries, entry_of_hash(hashed)) &&
           (sketch->entries.count == count_before || enforce_entry_limit(job, sketch));
}

bool hll_raise_register(Job *job, Hll *sketch, uint32_t index, uint8_t value) {
    if (value == 0)
        return true;
    if (!hll_make_dense(job, sketch, sketch->precision))
        return false;
    register_raise(&sketch->registers[index], value);
    return true;
}

bool hll_check_comparable(Job *job, const Hll *a, const Hll *b) {
    return a->hash == b->hash || hll_is_shapeless(a) || hll_is_shapeless(b) ||
           job_fail(job,
                    "a sketch with the hash '%s' cannot be combined with one with '%s'; "
                    "build both from their keys with the same hash",
                    hll_hash_names[a->hash], hll_hash_names[b->hash]);
}

bool hll_unite(Job *job, Hll *into, const Hll *from) {
    if (hll_is_shapeless(from))
        return true;
    if (hll_is_shapeless(into))
        *into = (Hll){from->precision, from->hash};
    if (!hll_check_comparable(job, into, from))
        return false;
    int precision = from->precision < into->precision ? from->precision : into->precision;
    if (!into->registers && !from->registers) {
        into->precision = precision;
        return entries_unite(job, &into->entries, &from->entries) && enforce_entry_limit(job, into);
    }
    if (!hll_make_dense(job, into, precision))
        return false;
    add_to_registers(into->registers, precision, from);
    return true;
}

void hll_free(Job *job, Hll *sketch) {
    entries_free(job, &sketch->entries);
    memory_free(job, sketch->registers);
    *sketch = (Hll){0};
}
