#include "advice/search/search.h"

#include <math.h>

/* The rivals left all succeed at `high` and fall short at `low`, unless that is 0. */
typedef struct Search {
    Workload *workload;
    Candidates rivals;
    Goal goal;
    uint64_t low, high;
    uint64_t stride;  /* how far to step in from an end of a wide bracket; it grows */
    double last_span; /* of the bracket, on a log scale, when it was last interpolated */
} Search;

uint64_t hits_for_rate(uint64_t reads, double rate) {
    uint64_t hits = (uint64_t)(rate * (double)reads);
    while ((double)hits / (double)reads < rate)
        hits++;
    return hits;
}

/* Moves an end of the bracket to a capacity at which all the rivals have been measured. */
static void take_measurement(Search *search, uint64_t capacity) {
    Candidates successful = {0};
    for (size_t i = 0; i < search->rivals.count; i++)
        if (candidate_hits(search->rivals.each[i], capacity) >= search->goal.hits)
            successful.each[successful.count++] = search->rivals.each[i];
    if (successful.count > 0) {
        search->high = capacity;
        search->rivals = successful;
    } else {
        search->low = capacity;
    }
}

static bool is_measured(const Candidates *rivals, uint64_t capacity) {
    for (size_t i = 0; i < rivals->count; i++)
        if (!candidate_totals(rivals->each[i], capacity))
            return false;
    return true;
}

/* Narrows the bracket by all that is known inside it, whether from this search or another. */
static void narrow(Search *search) {
    const Candidate *first = search->rivals.each[0];
    for (size_t i = 0; i < first->count; i++) {
        uint64_t capacity = first->measurements[i].capacity;
        if (capacity > search->low && capacity < search->high &&
            is_measured(&search->rivals, capacity))
            take_measurement(search, capacity);
    }
}

static bool is_done(const Search *search) {
    Grid grid = search->goal.grid;
    return search->high <= grid.least ||
           100 * (Uint128)(search->high - search->low) <=
               (Uint128)search->high * max_u64(search->goal.slack_percent, 1) ||
           grid_next(grid, search->low) >= search->high;
}

/* A round capacity inside a wide bracket, or else 0. Other searches will want it too. */
static uint64_t round_probe(Search *search) {
    Grid grid = search->goal.grid;
    uint64_t stride = search->stride;
    search->stride = min_u64(stride * 3, 1000);
    if (search->low == 0)
        return grid_round_below(grid, search->high / stride);
    double low = (double)search->low;
    double middle = fmin(sqrt(low * (double)search->high), 2 * low * (double)stride);
    uint64_t probe = grid_round_below(grid, (uint64_t)(middle * 4 / 3));
    return search->high / 3 >= search->low && probe > search->low ? probe : 0;
}

/* Where in the bracket, from 0 to 1, a rival would succeed if its hits rose along a line. */
static double interpolate(const Search *search, const Candidate *rival) {
    uint64_t at_low = search->low > 0 ? candidate_hits(rival, search->low) : 0;
    uint64_t at_high = candidate_hits(rival, search->high);
    return (double)(search->goal.hits - at_low) / (double)(at_high - at_low);
}

static uint64_t capacity_at(const Search *search, double place, bool rounds_up) {
    Grid grid = search->goal.grid;
    double ratio = (double)search->high / (double)search->low;
    uint64_t amount = (uint64_t)((double)search->low * pow(ratio, fmin(place, 1)));
    uint64_t capacity = rounds_up ? grid_next(grid, amount) : grid_floor(grid, amount);
    return max_u64(grid_next(grid, search->low),
                   min_u64(capacity, grid_floor(grid, search->high - 1)));
}

/* Chooses one or two capacities inside the bracket of a single rival, and returns how many. Two,
 * on either side of a guess, keep two threads busy and usually enclose the answer. */
static size_t choose_probes(Search *search, uint64_t probes[2]) {
    probes[0] = round_probe(search);
    if (probes[0] > 0)
        return 1;
    /* Where the last guess did little or hits have not begun, as on a loop's cliff, cut evenly. */
    const Candidate *rival = search->rivals.each[0];
    double span = log((double)search->high / (double)search->low);
    bool is_stuck = span > search->last_span / 2 || candidate_hits(rival, search->low) == 0;
    search->last_span = is_stuck ? INFINITY : span;
    double place = is_stuck ? 0.5 : interpolate(search, rival);
    double margin = is_stuck ? 1.0 / 6 : 1.0 / 24;
    probes[0] = capacity_at(search, place - margin, false);
    probes[1] = capacity_at(search, place + margin, true);
    return probes[0] == probes[1] ? 1 : 2;
}

static void measure(Search *search, const uint64_t *capacities, size_t count) {
    if (replay_all(search->workload, &search->rivals, capacities, count))
        narrow(search);
}

static bool goes_on(const Search *search) {
    return job_ok(search->workload->job) && search->high <= search->goal.limit && !is_done(search);
}

static void close_in(Search *search) {
    narrow(search);
    while (goes_on(search)) {
        uint64_t probes[2];
        measure(search, probes, choose_probes(search, probes));
    }
}

/* Newton's method. Two capacities 1% apart either enclose the answer or give the slope. */
static void follow_guess(Search *search) {
    enum { STEPS_MAX = 3 };
    const Grid grid = search->goal.grid;
    const Candidate *only = search->rivals.each[0];
    double guess = (double)search->goal.guess;
    for (int step = 0; step < STEPS_MAX && goes_on(search); step++) {
        if (guess <= (double)max_u64(search->low, 2 * grid.least) || guess >= (double)search->high)
            return;
        uint64_t pair[2] = {grid_next(grid, (uint64_t)(0.993 * guess))};
        pair[1] = max_u64(grid_floor(grid, pair[0] + pair[0] / 99), grid_next(grid, pair[0]));
        measure(search, pair, 2);
        if (!goes_on(search) || candidate_hits(only, pair[1]) <= candidate_hits(only, pair[0]))
            return;
        const double first = (double)candidate_hits(only, pair[0]);
        const double strides =
            ((double)search->goal.hits - first) / ((double)candidate_hits(only, pair[1]) - first);
        guess = (double)pair[0] * pow((double)pair[1] / (double)pair[0], strides);
    }
}

/* Closes in on the likeliest rival alone, and then holds the others to its result. That takes one
 * replay of each: either none beats it and the search is done, or it drops out. */
static void try_favourite(Search *search) {
    size_t favourite = 0;
    for (size_t i = 1; i < search->rivals.count; i++)
        if (interpolate(search, search->rivals.each[i]) <
            interpolate(search, search->rivals.each[favourite]))
            favourite = i;
    Search alone = *search;
    alone.rivals = candidates_of(search->rivals.each[favourite]);
    close_in(&alone);
    if (alone.low > search->low)
        measure(search, &alone.low, 1);
    if (search->low == alone.low && search->high > alone.high) {
        search->rivals.count = min_size(search->rivals.count, favourite + 1); /* to break a tie */
        measure(search, &alone.high, 1);
    }
}

static bool search_curve(Workload *workload, const Curve *curve, Candidate *lru, Goal goal,
                         Found *found) {
    uint64_t capacity = 1;
    while (capacity <= goal.limit && curve_hits(curve, capacity) < goal.hits)
        capacity++;
    if (capacity > goal.limit)
        return true;
    *found = (Found){lru, capacity, capacity - 1, .is_exact = true};
    return replay_one(workload, lru, capacity, &(Totals){0});
}

bool search_smallest(Workload *workload, Candidates candidates, Goal goal, Found *found) {
    *found = (Found){0};
    if (candidates.count == 0 || goal.limit < goal.grid.least)
        return true;
    const Curve *curve = workload_curve(workload, candidates.each[0]);
    if (curve && candidates.count == 1)
        return search_curve(workload, curve, candidates.each[0], goal, found);

    Search search = {workload, candidates, goal, 0, goal.limit + 1, 1, INFINITY};
    narrow(&search);
    if (search.high > goal.limit)
        measure(&search, &goal.limit, 1);
    follow_guess(&search);
    while (goes_on(&search))
        try_favourite(&search);
    if (search.high <= goal.limit)
        *found = (Found){search.rivals.each[0], search.high, search.low};
    return job_ok(workload->job);
}

bool search_best(Workload *workload, const Candidates *choices, uint64_t capacity, Found *found) {
    if (!replay_all(workload, choices, &capacity, 1))
        return false;
    Candidate *first = choices->each[0];
    Candidate *best = candidates_best(choices, capacity);
    bool is_better =
        is_clear_gain(workload, candidate_hits(first, capacity), candidate_hits(best, capacity));
    *found = (Found){is_better ? best : first, capacity};
    return true;
}
