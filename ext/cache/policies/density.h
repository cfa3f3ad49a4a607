/* Hit densities for `lhd`: the hits that a key can still expect, over the time that it can expect
 * to stay, given its class and age. They are learned from the ages at which stays have ended. */
#ifndef LRUBLOOM_CACHE_POLICIES_DENSITY_H
#define LRUBLOOM_CACHE_POLICIES_DENSITY_H

#include "base/bytes.h"

/* Ages fall in bands, four to each doubling. A class is 0 until the key's first hit. */
enum { BANDS_PER_OCTAVE = 4, AGE_BANDS = 32 * BANDS_PER_OCTAVE + 1, DENSITY_CLASSES = 18 };

/* Explorers are ranked by a row of their own, after the classes. */
enum { EXPLORER_ROW = DENSITY_CLASSES };

typedef struct Densities {
    float of[DENSITY_CLASSES + 1][AGE_BANDS];
    double hits[DENSITY_CLASSES][AGE_BANDS];
    double departures[DENSITY_CLASSES][AGE_BANDS];
} Densities;

/* The exponent and the top two bits of the fraction of age + 1 as a float. */
static inline unsigned age_band(uint32_t age) {
    float real = (float)(age + 1);
    uint32_t bits;
    memcpy(&bits, &real, sizeof bits);
    return (bits >> 21) - 127 * BANDS_PER_OCTAVE;
}

/* A key's class follows the time that its last two hits took, each class four times the last. */
static inline uint8_t density_class(uint32_t time) {
    return (uint8_t)(1 + age_band(time) / (2 * BANDS_PER_OCTAVE));
}

/* Works out the densities, and then lets the counts fade by a tenth. Explorers are worth keeping
 * at any price below `oldest_explorer`, and not at all from that age on. */
void densities_update(Densities *densities, uint32_t oldest_explorer);

#endif
