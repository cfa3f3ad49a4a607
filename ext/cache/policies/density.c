#include "cache/policies/density.h"

#include <math.h>

static const double DECAY = 0.9;

/* The least age + 1 in a band. */
static double band_start(unsigned band) {
    uint64_t quarters = BANDS_PER_OCTAVE + band % BANDS_PER_OCTAVE;
    return (double)(quarters << band / BANDS_PER_OCTAVE) / BANDS_PER_OCTAVE;
}

/* Each band is credited with one more hit, or two for keys that have been hit, after a wait as long
 * as its age. Where nothing is known yet, that evicts the old before the young. */
static void update_class(Densities *densities, unsigned class) {
    double prior = class == 0 ? 1 : 2;
    double hits = 0; /* these three are over the stays that reached the band */
    double ends = 0;
    double time_left = 0;
    for (unsigned band = AGE_BANDS; band-- > 0;) {
        double ends_here = densities->hits[class][band] + densities->departures[class][band];
        hits += densities->hits[class][band];
        time_left += (band_start(band + 1) - band_start(band)) * (ends + ends_here / 2);
        ends += ends_here;
        densities->of[class][band] = (float)((hits + prior) / (time_left + band_start(band)));
        densities->hits[class][band] *= DECAY;
        densities->departures[class][band] *= DECAY;
    }
}

void densities_update(Densities *densities, uint32_t oldest_explorer) {
    for (unsigned class = 0; class < DENSITY_CLASSES; class ++)
        update_class(densities, class);
    for (unsigned band = 0; band < AGE_BANDS; band++)
        densities->of[EXPLORER_ROW][band] = band < age_band(oldest_explorer) ? INFINITY : 0;
}
