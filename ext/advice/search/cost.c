#include "advice/search/cost.h"

#define MONTH (30 * 86400.0)
#define GB 1e9

/* Capacities closer than this ratio are not worth telling apart. */
#define CLOSE_RATIO 1.05

bool prices_fit(const Workload *workload, Prices *prices) {
    const Trace *trace = workload->trace;
    if (prices->period == 0 && workload->has_times) {
        double start = workload->warmup > 0
                           ? trace->times[min_u64(position_after_reads(trace, workload->warmup),
                                                  trace->count - 1)]
                           : trace->reading.first_time;
        prices->period = trace->reading.last_time - start;
    }
    return prices->period >= 1e-6 ||
           job_fail(workload->job, "a cost by the month needs to know how long the trace lasts; "
                                   "give it times, or add a period such as --period 1d");
}

double cost_of_misses(const Prices *prices, uint64_t misses, uint64_t bytes) {
    double in_trace = (double)misses * prices->miss + (double)bytes / GB * prices->missed_gb;
    return in_trace * MONTH / prices->period;
}

double cost_of_room(const Prices *prices, const Candidate *candidate, uint64_t capacity) {
    const Fleet *fleet = candidate->cache.fleet;
    const double each =
        (double)max_u64(capacity, candidate_totals(candidate, capacity)->peak_bytes);
    return (fleet ? each * fleet->nodes + (double)fleet->shield_capacity.amount : each) / GB *
           prices->memory;
}

double cost_of(const Prices *prices, const Candidate *candidate, uint64_t capacity) {
    const Totals *totals = candidate_totals(candidate, capacity);
    return cost_of_room(prices, candidate, capacity) +
           cost_of_misses(prices, totals->accesses - totals->hits, totals->missed_bytes);
}

typedef struct Offer {
    Candidate *candidate;
    size_t measurement;
    uint64_t capacity;
    double cost; /* infinite if no measurement has the hits */
} Offer;

static Offer best_offer(const Prices *prices, Candidate *candidate, uint64_t hits) {
    Offer best = {candidate, .cost = INFINITY};
    for (size_t i = 0; i < candidate->count; i++) {
        const Measurement *measurement = &candidate->measurements[i];
        double cost = cost_of(prices, candidate, measurement->capacity);
        if (measurement->totals.hits >= hits && cost < best.cost)
            best = (Offer){candidate, i, measurement->capacity, cost};
    }
    return best;
}

/* Adds a probe between a capacity and its neighbour, unless they are close. */
static size_t probe_towards(Grid grid, uint64_t capacity, uint64_t neighbour, uint64_t *probe) {
    double ratio = fmin(fmax((double)neighbour / (double)capacity, 1.0 / 16), 16);
    *probe = grid_floor(grid, (uint64_t)((double)capacity * sqrt(ratio)));
    return fmax(ratio, 1 / ratio) > CLOSE_RATIO && *probe >= grid.least &&
           *probe > min_u64(capacity, neighbour) && *probe < max_u64(capacity, neighbour);
}

/* Halves the gaps on both sides of the cheapest measurement until they are narrow. */
static bool refine(Workload *workload, const Prices *prices, Goal goal, Offer *offer) {
    Candidates only = candidates_of(offer->candidate);
    size_t count;
    do {
        *offer = best_offer(prices, offer->candidate, goal.hits);
        const Measurement *at = &offer->candidate->measurements[offer->measurement];
        uint64_t probes[2];
        count = probe_towards(goal.grid, at->capacity, offer->measurement > 0 ? at[-1].capacity : 0,
                              probes);
        if (offer->measurement + 1 < offer->candidate->count)
            count += probe_towards(goal.grid, at->capacity, at[1].capacity, probes + count);
        if (!replay_all(workload, &only, probes, count))
            return false;
    } while (count > 0);
    return true;
}

bool search_cheapest(Workload *workload, const Prices *prices, const Candidates *choices,
                     const Ladder *ladder, Goal goal, Found *first, Found *rival) {
    Offer simplest = {choices->each[0]};
    if (!replay_all(workload, choices, ladder->rungs, ladder->count) ||
        !refine(workload, prices, goal, &simplest) ||
        !replay_all(workload, choices, &simplest.capacity, 1))
        return false;
    Offer best = simplest;
    for (size_t i = 1; i < choices->count; i++) {
        Offer offer = best_offer(prices, choices->each[i], goal.hits);
        if (offer.cost < best.cost)
            best = offer;
    }
    if (!refine(workload, prices, goal, &best))
        return false;
    *first = (Found){simplest.candidate, simplest.capacity};
    *rival =
        best.cost <= 0.99 * simplest.cost ? (Found){best.candidate, best.capacity} : (Found){0};
    return true;
}
