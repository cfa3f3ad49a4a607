#include "hll/offsets.h"

#include "base/bit_stream.h"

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

bool offsets_write(Buffer *out, const uint8_t *registers, int precision,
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

bool offsets_are_valid(Bytes body, int precision) {
    size_t plane_size = register_count(precision) / 8;
    if (body.size < 1 + PLANES * plane_size || body.data[0] > base_max(precision))
        return false;
    uint64_t count = count_outliers(body.data + 1, plane_size, plane_size);
    BitReader end = {bytes_after(body, 1 + PLANES * plane_size), count * REGISTER_BITS};
    return bits_are_finished(&end) &&
           outliers_are_at_most(end.bytes, register_value_max(precision));
}

void offsets_read(Bytes body, uint8_t *registers, int precision) {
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

uint8_t offsets_read_one(Bytes body, int precision, uint32_t index) {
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
