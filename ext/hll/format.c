#include "hll/format.h"

#include "base/bit_stream.h"
#include "base/gaps.h"
#include "base/stored.h"

/* The dense encoding stores registers as three-bit offsets from a shared base. With m registers:
 *
 *     1 byte          base: the lowest that leaves the fewest outliers
 *     3 * m/8 bytes   bit 0 of every offset, then bit 1, then bit 2
 *     6 bits each     the outliers' values, in the order of their bits in a plane
 *
 * An offset from 0 to 6 is added to the base, and 7 marks an outlier. However many keys there
 * are, about one register in 18 at most is an outlier.
 *
 * Bit k of a plane's byte j belongs to register k * m/8 + j. Neighbouring registers are thus in
 * neighbouring bytes, and plain loops over them compile to vector code on any processor. */

enum { PLANES = 3, OUTLIER = 7 };

static uint8_t base_max(int precision) {
    return (uint8_t)(register_value_max(precision) - (OUTLIER - 1));
}

static uint32_t count_within(const Histogram *histogram, uint8_t base) {
    uint32_t count = 0;
    for (int offset = 0; offset < OUTLIER; offset++)
        count += histogram->of[base + offset];
    return count;
}

static uint8_t choose_base(const Histogram *histogram, int precision) {
    uint8_t best = 0;
    for (uint8_t base = 1; base <= base_max(precision); base++)
        if (count_within(histogram, base) > count_within(histogram, best))
            best = base;
    return best;
}

/* Of the 64 bits from byte `at` of each plane, those that mark an outlier. */
static uint64_t outlier_marks(const uint8_t *planes, size_t plane_size, size_t at) {
    uint64_t marks = UINT64_MAX;
    for (size_t plane = 0; plane < PLANES; plane++)
        marks &= load_le64_padded((Bytes){planes + plane * plane_size, plane_size}, at);
    return marks;
}

/* The register that the lowest of those marks belongs to. */
static size_t first_marked(uint64_t marks, size_t plane_size, size_t at) {
    size_t bit = (size_t)__builtin_ctzll(marks);
    return bit % 8 * plane_size + at + bit / 8;
}

static uint8_t all_ones_if(bool condition) {
    return (uint8_t) - (uint8_t)condition;
}

/* Sets one bit in each byte of the planes, from an eighth of the registers. */
static void write_eighth(uint8_t *restrict planes, size_t plane_size, uint8_t bit,
                         const uint8_t *restrict registers, uint8_t base) {
    for (size_t i = 0; i < plane_size; i++) {
        uint8_t offset = (uint8_t)(registers[i] - base); /* one below the base wraps around */
        offset = offset < OUTLIER ? offset : OUTLIER;
        planes[i] |= all_ones_if((offset & 1) == 1) & bit;
        planes[plane_size + i] |= all_ones_if((offset & 2) == 2) & bit;
        planes[2 * plane_size + i] |= all_ones_if((offset & 4) == 4) & bit;
    }
}

static void read_eighth(const uint8_t *restrict planes, size_t plane_size, uint8_t bit,
                        uint8_t *restrict registers, uint8_t base) {
    for (size_t i = 0; i < plane_size; i++)
        registers[i] = (uint8_t)(base + (all_ones_if(planes[i] & bit) & 1) +
                                 (all_ones_if(planes[plane_size + i] & bit) & 2) +
                                 (all_ones_if(planes[2 * plane_size + i] & bit) & 4));
}

static bool offsets_write(Buffer *out, const uint8_t *registers, int precision,
                          const Histogram *histogram) {
    size_t plane_size = register_count(precision) / 8;
    uint8_t base = choose_base(histogram, precision);
    uint64_t outlier_count = register_count(precision) - count_within(histogram, base);
    size_t size = 1 + PLANES * plane_size + bytes_for_bits(outlier_count * REGISTER_BITS);
    uint8_t *body = buffer_extend(out, size + BIT_WRITER_SLACK);
    if (!body)
        return false;
    out->size -= BIT_WRITER_SLACK;

    body[0] = base;
    uint8_t *planes = memset(body + 1, 0, PLANES * plane_size);
    for (size_t k = 0; k < 8; k++)
        write_eighth(planes, plane_size, (uint8_t)(1 << k), registers + k * plane_size, base);

    BitWriter outliers = {planes + PLANES * plane_size};
    for (size_t at = 0; at < plane_size; at += 8)
        for (uint64_t marks = outlier_marks(planes, plane_size, at); marks; marks &= marks - 1)
            bits_write(&outliers, registers[first_marked(marks, plane_size, at)], REGISTER_BITS);
    return true;
}

/* The outliers marked in the first `size` bytes of the planes. Bits are counted by halves, since
 * that compiles to vector code where a popcount would be a call. */
static uint32_t count_outliers(const uint8_t *planes, size_t plane_size, size_t size) {
    enum { CHUNK = 4096 }; /* whose marks fit a 16-bit sum */
    uint32_t count = 0;
    for (size_t start = 0; start < size; start += CHUNK) {
        uint16_t sum = 0;
        for (size_t i = start; i < min_u64(size, start + CHUNK); i++) {
            uint8_t marks = planes[i] & planes[plane_size + i] & planes[2 * plane_size + i];
            marks = (uint8_t)((marks & 0x55) + (marks >> 1 & 0x55));
            marks = (uint8_t)((marks & 0x33) + (marks >> 2 & 0x33));
            sum = (uint16_t)(sum + (uint8_t)((marks & 0x0f) + (marks >> 4)));
        }
        count += sum;
    }
    return count;
}

/* Whether no six-bit field exceeds `value_max`. A word holds eight fields. Taking every other one
 * leaves room above each for the carry out of field + (63 - value_max). */
static bool outliers_are_at_most(Bytes outliers, uint8_t value_max) {
    const uint64_t ones = 0x001001001001;
    const uint64_t fields = ones * (REGISTER_VALUES - 1);
    uint64_t headroom = fields - ones * value_max;
    uint64_t sums = 0;
    for (size_t at = 0; at < outliers.size; at += REGISTER_BITS) {
        uint64_t word = load_le64_padded(outliers, at);
        sums |= ((word & fields) + headroom) | ((word >> REGISTER_BITS & fields) + headroom);
    }
    return (sums & ~fields) == 0;
}

/* False if `body` has the wrong length, or gives a value too large for the precision. The readers
 * below need a body that has passed. */
static bool offsets_are_valid(Bytes body, int precision) {
    size_t plane_size = register_count(precision) / 8;
    if (body.size < 1 + PLANES * plane_size || body.data[0] > base_max(precision))
        return false;
    uint64_t count = count_outliers(body.data + 1, plane_size, plane_size);
    BitReader end = {bytes_after(body, 1 + PLANES * plane_size), count * REGISTER_BITS};
    return bits_are_finished(&end) &&
           outliers_are_at_most(end.bytes, register_value_max(precision));
}

static void offsets_read(Bytes body, uint8_t *registers, int precision) {
    size_t plane_size = register_count(precision) / 8;
    uint8_t base = body.data[0];
    const uint8_t *planes = body.data + 1;
    for (size_t k = 0; k < 8; k++)
        read_eighth(planes, plane_size, (uint8_t)(1 << k), registers + k * plane_size, base);

    BitReader outliers = {bytes_after(body, 1 + PLANES * plane_size)};
    for (size_t at = 0; at < plane_size; at += 8)
        for (uint64_t marks = outlier_marks(planes, plane_size, at); marks; marks &= marks - 1)
            registers[first_marked(marks, plane_size, at)] =
                (uint8_t)bits_read(&outliers, REGISTER_BITS);
}

static uint8_t offsets_read_one(Bytes body, int precision, uint32_t index) {
    size_t plane_size = register_count(precision) / 8;
    const uint8_t *planes = body.data + 1;
    size_t at = index % plane_size;
    size_t bit = index / plane_size;
    int offset = 0;
    for (size_t plane = 0; plane < PLANES; plane++)
        offset |= (planes[plane * plane_size + at] >> bit & 1) << plane;
    if (offset != OUTLIER)
        return (uint8_t)(body.data[0] + offset);
    uint64_t marks_below = outlier_marks(planes, plane_size, at) & ((1U << bit) - 1);
    uint64_t earlier =
        count_outliers(planes, plane_size, at) + (uint64_t)__builtin_popcountll(marks_below);
    BitReader outlier = {bytes_after(body, 1 + PLANES * plane_size), earlier * REGISTER_BITS};
    return (uint8_t)bits_read(&outlier, REGISTER_BITS);
}

enum { VERSION = 1, PRECISION_AT = STORED_PREFIX_SIZE, HASH_AND_ENCODING_AT, HEADER_SIZE };

typedef enum Encoding { SHAPELESS, SPARSE, SPARSE_REGISTERS, DENSE } Encoding;

static uint32_t listed_register_limit(int precision) {
    return register_count(precision) / 8;
}

static uint32_t listed_register_end(int precision) {
    return register_count(precision) * REGISTER_VALUES;
}

static bool write_header(const Hll *sketch, Encoding encoding, Buffer *out) {
    enum { ROOM_FOR_A_FEW_KEYS = 64 }; /* which saves a tiny sketch its second allocation */
    uint8_t *header = buffer_extend(out, HEADER_SIZE + ROOM_FOR_A_FEW_KEYS);
    if (!header)
        return false;
    out->size -= ROOM_FOR_A_FEW_KEYS;
    stored_write_prefix(header, STORED_SKETCH, VERSION);
    header[PRECISION_AT] = (uint8_t)sketch->precision;
    header[HASH_AND_ENCODING_AT] = (uint8_t)(sketch->hash << 4 | encoding);
    return true;
}

static bool write_sparse(const Hll *sketch, Buffer *out) {
    GapWriter list;
    if (!write_header(sketch, SPARSE, out) ||
        !gaps_begin_writing(&list, out, sketch->entries.count, ENTRY_END))
        return false;
    EntryCursor cursor;
    entries_begin(&cursor, &sketch->entries);
    for (uint32_t entry; entries_next(&cursor, &entry);)
        gaps_write(&list, entry);
    gaps_end_writing(&list, out);
    return true;
}

static bool write_listed_registers(const Hll *sketch, uint32_t count, Buffer *out) {
    GapWriter list;
    if (!gaps_begin_writing(&list, out, count, listed_register_end(sketch->precision)))
        return false;
    for (uint32_t index = 0; index < register_count(sketch->precision); index++)
        if (sketch->registers[index] > 0)
            gaps_write(&list, index * REGISTER_VALUES + sketch->registers[index]);
    gaps_end_writing(&list, out);
    return true;
}

bool hll_write(const Hll *sketch, Buffer *out) {
    if (hll_is_shapeless(sketch))
        return write_header(sketch, SHAPELESS, out);
    if (!sketch->registers)
        return write_sparse(sketch, out);
    Histogram histogram = registers_histogram(sketch->registers, sketch->precision);
    uint32_t above_zero = register_count(sketch->precision) - histogram.of[0];
    if (above_zero == 0) /* there is one empty sketch of each shape */
        return write_sparse(sketch, out);
    if (above_zero <= listed_register_limit(sketch->precision))
        return write_header(sketch, SPARSE_REGISTERS, out) &&
               write_listed_registers(sketch, above_zero, out);
    return write_header(sketch, DENSE, out) &&
           offsets_write(out, sketch->registers, sketch->precision, &histogram);
}

/* The readers of a body return false if it is damaged, or if the job has failed. */

static bool read_entries(Job *job, Bytes body, Hll *sketch) {
    GapReader list;
    if (!gaps_begin_reading(&list, body, hll_entry_limit(sketch->precision), ENTRY_END) ||
        !entries_reserve(job, &sketch->entries, list.count))
        return false;
    for (uint32_t i = 0; i < list.count; i++) {
        uint64_t entry;
        if (!gaps_read(&list, &entry) || !entry_is_valid((uint32_t)entry) ||
            !entries_insert(job, &sketch->entries, (uint32_t)entry))
            return false;
    }
    return bits_are_finished(&list.bits);
}

static bool read_listed_registers(Job *job, Bytes body, Hll *sketch) {
    int precision = sketch->precision;
    GapReader list;
    if (!gaps_begin_reading(&list, body, listed_register_limit(precision),
                            listed_register_end(precision)))
        return false;
    for (uint32_t i = 0; i < list.count; i++) {
        uint64_t pair;
        if (!gaps_read(&list, &pair))
            return false;
        uint8_t value = pair % REGISTER_VALUES;
        if (value > register_value_max(precision) ||
            !hll_raise_register(job, sketch, (uint32_t)pair / REGISTER_VALUES, value))
            return false;
    }
    return bits_are_finished(&list.bits);
}

static bool read_offsets(Job *job, Bytes body, Hll *sketch) {
    if (!offsets_are_valid(body, sketch->precision) ||
        !hll_make_dense(job, sketch, sketch->precision))
        return false;
    offsets_read(body, sketch->registers, sketch->precision);
    return true;
}

static bool read_body(Job *job, Encoding encoding, Bytes body, Hll *sketch) {
    switch (encoding) {
    case SHAPELESS: return body.size == 0;
    case SPARSE: return read_entries(job, body, sketch);
    case SPARSE_REGISTERS: return read_listed_registers(job, body, sketch);
    default: return read_offsets(job, body, sketch);
    }
}

static Encoding encoding_of(Bytes blob) {
    return (Encoding)(blob.data[HASH_AND_ENCODING_AT] & 15);
}

/* Gives an empty sketch of the BLOB's shape. */
static bool read_header(Job *job, Bytes blob, Hll *sketch) {
    if (!stored_check_prefix(job, blob, STORED_SKETCH, VERSION))
        return false;
    if (blob.size < HEADER_SIZE)
        return stored_damaged(job, STORED_SKETCH, "it is cut short");
    int precision = blob.data[PRECISION_AT];
    int hash = blob.data[HASH_AND_ENCODING_AT] >> 4;
    Encoding encoding = encoding_of(blob);
    if (encoding > DENSE || hash >= HLL_HASH_COUNT)
        return stored_damaged(job, STORED_SKETCH, "its hash or encoding is unknown");
    if (encoding == SHAPELESS ? precision != 0 || hash != 0
                              : precision < HLL_PRECISION_MIN || precision > HLL_PRECISION_MAX)
        return stored_damaged(job, STORED_SKETCH, "its shape is impossible");
    *sketch = (Hll){precision, (HllHash)hash};
    return true;
}

bool hll_read(Job *job, Bytes blob, Hll *sketch) {
    return read_header(job, blob, sketch) &&
           (read_body(job, encoding_of(blob), bytes_after(blob, HEADER_SIZE), sketch) ||
            stored_damaged(job, STORED_SKETCH, "it is cut short, extended or altered"));
}

bool hll_stored_absorbs(Job *job, Bytes blob, Bytes key) {
    Hll shape;
    if (blob.size < HEADER_SIZE || encoding_of(blob) != DENSE || !read_header(job, blob, &shape))
        return false;
    Bytes body = bytes_after(blob, HEADER_SIZE);
    int precision = shape.precision;
    uint64_t hashed;
    return offsets_are_valid(body, precision) && hll_hash_key(job, shape.hash, key, &hashed) &&
           register_value(hashed, precision) <=
               offsets_read_one(body, precision, register_index(hashed, precision));
}

bool hll_unite_stored(Job *job, Hll *into, Bytes blob) {
    if (hll_is_shapeless(into))
        return hll_read(job, blob, into);
    Hll from;
    if (!hll_read(job, blob, &from) || !hll_unite(job, into, &from))
        return false;
    hll_free(job, &from);
    return true;
}

const char *hll_encoding_name(Bytes blob) {
    static const char *const names[] = {"shapeless", "sparse", "sparse_registers", "dense"};
    return names[encoding_of(blob)];
}
