/* Least Hit Density (Beckmann, Chen and Cidon, NSDI 2018): of a random sample of the residents,
 * evict the one that promises the fewest hits for the room and the time that it will take.
 *
 * A key's hit density is the hits that it can still expect, divided by the time that it can expect
 * to stay. Densities are learned for each class and age, from the ages at which keys were hit or
 * left. A hundredth of the cache goes to explorers, keys that are kept for a long time to learn
 * what old keys are worth. */
#include "base/bytes.h"
#include "base/hash.h"
#include "cache/order.h"

#include <math.h>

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

/* A key's class depends on how long its last two hits took. Each class spans a factor of four. */
static inline uint8_t density_class(uint32_t time) {
    return (uint8_t)(1 + age_band(time) / (2 * BANDS_PER_OCTAVE));
}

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

/* Works out the densities, and then lets the counts fade by a tenth. An explorer is never evicted
 * below the age `oldest_explorer`, and is the first to go from that age on. */
static void densities_update(Densities *densities, uint32_t oldest_explorer) {
    for (unsigned class = 0; class < DENSITY_CLASSES; class ++)
        update_class(densities, class);
    for (unsigned band = 0; band < AGE_BANDS; band++)
        densities->of[EXPLORER_ROW][band] = band < age_band(oldest_explorer) ? INFINITY : 0;
}

/* A sample is a few runs of neighbours, which share their cache lines. */
enum { SAMPLE_RUNS = 4, RUN_LENGTH = 8 };

/* Explorers have 1 / SHARE of the room. One use in ODDS makes a key an explorer. It is then kept
 * for AGE times as many uses as there are residents, and at least until the next update. */
enum { EXPLORER_SHARE = 100, EXPLORER_ODDS = 32, EXPLORER_AGE = 64 };

enum { USES_PER_UPDATE = 1 << 20 };

typedef struct Resident {
    uint32_t last;     /* the clock at its last use */
    uint32_t last_gap; /* the age at which that was a hit, or 0 */
    float inverse_size;
    uint8_t class;
    uint8_t row; /* of the densities that rank it: its class, or EXPLORER_ROW */
} Resident;

struct Order {
    Resident *residents; /* in no order */
    KeyId *ids;          /* of each of those */
    uint32_t *places;    /* by id */
    uint32_t count;
    uint32_t clock; /* the uses so far */
    uint32_t next_update;
    uint64_t explorers_used;
    uint64_t random;
    Densities *densities;
};

static bool start(Job *job, Order *lhd, const Cache *cache) {
    lhd->residents = memory_resize(job, NULL, cache_most_keys(cache), sizeof *lhd->residents);
    lhd->ids = memory_resize(job, NULL, cache_most_keys(cache), sizeof *lhd->ids);
    lhd->places = memory_resize(job, NULL, cache->trace->keys.count, sizeof *lhd->places);
    lhd->densities = memory_allocate(job, 1, sizeof *lhd->densities);
    return job_ok(job);
}

ALWAYS_INLINE void tick(Order *lhd, Use use) {
    if (lhd->clock++ == lhd->next_update) {
        uint64_t period = max_u64(cache_scale(use.cache, USES_PER_UPDATE), 1);
        uint64_t age = max_u64((uint64_t)EXPLORER_AGE * lhd->count, period);
        lhd->next_update += (uint32_t)period;
        densities_update(lhd->densities, (uint32_t)min_u64(age, ACCESSES_MAX));
    }
}

/* Starts the key's next stay, as an explorer if they have room. */
ALWAYS_INLINE void renew(Order *lhd, Use use, uint32_t gap, uint8_t class) {
    uint64_t room = use.cache->capacity / EXPLORER_SHARE - lhd->explorers_used;
    bool explores = use.size <= room && random_next(&lhd->random) % EXPLORER_ODDS == 0;
    lhd->explorers_used += explores ? use.size : 0;
    lhd->residents[lhd->places[use.id]] = (Resident){
        lhd->clock, gap, 1 / (float)max_u64(use.size, 1), class, explores ? EXPLORER_ROW : class};
}

ALWAYS_INLINE void hit(Order *lhd, Use use) {
    tick(lhd, use);
    Resident resident = lhd->residents[lhd->places[use.id]];
    uint32_t age = lhd->clock - resident.last;
    lhd->densities->hits[resident.class][age_band(age)]++;
    lhd->explorers_used -= resident.row == EXPLORER_ROW ? use.size - use.growth : 0;
    renew(lhd, use, age, density_class(age + resident.last_gap));
}

ALWAYS_INLINE void insert(Order *lhd, Use use) {
    lhd->ids[lhd->count] = use.id;
    lhd->places[use.id] = lhd->count++;
    renew(lhd, use, 0, 0);
}

/* Removes a resident, and moves the last one into its place. */
ALWAYS_INLINE KeyId take(Order *lhd, const Cache *cache, uint32_t place) {
    KeyId id = lhd->ids[place];
    Resident resident = lhd->residents[place];
    lhd->densities->departures[resident.class][age_band(lhd->clock - resident.last)]++;
    if (resident.row == EXPLORER_ROW)
        lhd->explorers_used -= cache_size_of(cache, id);
    lhd->count--;
    lhd->residents[place] = lhd->residents[lhd->count];
    lhd->ids[place] = lhd->ids[lhd->count];
    lhd->places[lhd->ids[place]] = place;
    return id;
}

/* A resident's density in the high half and its place in the low half, so that one integer
 * comparison finds the victim. Floats from 0 up sort as their bits do. */
ALWAYS_INLINE uint64_t rank_of(const Order *lhd, uint32_t place) {
    const Resident *resident = &lhd->residents[place];
    float density = lhd->densities->of[resident->row][age_band(lhd->clock - resident->last)] *
                    resident->inverse_size;
    uint32_t bits;
    memcpy(&bits, &density, sizeof bits);
    return (uint64_t)bits << 32 | place;
}

/* Gives the first place of a random run, and starts fetching the run. */
ALWAYS_INLINE uint32_t draw_run(Order *lhd) {
    uint64_t starts = lhd->count - RUN_LENGTH + 1;
    uint32_t first = (uint32_t)((random_next(&lhd->random) >> 32) * starts >> 32);
    fetch_early(&lhd->residents[first]);
    fetch_early(&lhd->residents[first + RUN_LENGTH / 2]);
    fetch_early(&lhd->residents[first + RUN_LENGTH - 1]);
    fetch_early(&lhd->ids[first]);
    return first;
}

ALWAYS_INLINE KeyId evict(Order *lhd, Use use) {
    uint64_t least = UINT64_MAX;
    if (lhd->count <= SAMPLE_RUNS * RUN_LENGTH) {
        for (uint32_t place = 0; place < lhd->count; place++)
            least = min_u64(least, rank_of(lhd, place));
        return take(lhd, use.cache, (uint32_t)least);
    }
    uint32_t firsts[SAMPLE_RUNS];
    for (int run = 0; run < SAMPLE_RUNS; run++)
        firsts[run] = draw_run(lhd);
    for (int run = 0; run < SAMPLE_RUNS; run++)
        for (uint32_t i = 0; i < RUN_LENGTH; i++)
            least = min_u64(least, rank_of(lhd, firsts[run] + i));
    return take(lhd, use.cache, (uint32_t)least);
}

ALWAYS_INLINE void withdraw(Order *lhd, Use use) {
    take(lhd, use.cache, lhd->places[use.id]);
}

ALWAYS_INLINE void prefetch(const Order *lhd, KeyId id) {
    fetch_early(&lhd->places[id]);
}

static const Ordering ordering = {start, hit, tick, evict, insert, withdraw, prefetch};

#include "cache/engine.h"

const Policy lhd_policy = {"lhd", &engine_replayer};
