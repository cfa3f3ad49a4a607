/* Compilers vectorise the loops that merge. Keep them plain. */
#include "hll/registers.h"

void registers_merge(uint8_t *restrict into, int precision, const uint8_t *restrict from,
                     int from_precision) {
    size_t count = register_count(precision);
    uint8_t freed_bits = (uint8_t)(from_precision - precision);

    /* The index bits that are freed become the lowest of those whose zeros are counted. In the
     * first block they are all zero and lengthen the run; in the others they end it. */
    for (size_t i = 0; i < count; i++)
        register_raise(&into[i], from[i] ? (uint8_t)(from[i] + freed_bits) : 0);
    for (size_t block = count; block < register_count(from_precision); block += count) {
        uint8_t value = register_value(block, precision);
        for (size_t i = 0; i < count; i++)
            register_raise(&into[i], from[block + i] ? value : 0);
    }
}

Histogram registers_histogram(const uint8_t *registers, int precision) {
    /* Neighbours are often equal, and with one table each increment would wait for the last. */
    enum { LANES = 8 };
    Histogram lanes[LANES] = {0};
    for (size_t i = 0; i < register_count(precision); i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane].of[registers[i + lane]]++;
    for (size_t lane = 1; lane < LANES; lane++)
        for (size_t value = 0; value < REGISTER_VALUES; value++)
            lanes[0].of[value] += lanes[lane].of[value];
    return lanes[0];
}
