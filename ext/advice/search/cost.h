/* What a cache and its misses cost in a month of 30 days, at the trace's rate. */
#ifndef LRUBLOOM_ADVICE_SEARCH_COST_H
#define LRUBLOOM_ADVICE_SEARCH_COST_H

#include "advice/search/comparison.h"

/* Sets the prices' period from the trace's times, unless the user gave one. */
bool prices_fit(const Workload *workload, Prices *prices);

/* Of a capacity that has been measured. A server pays for what it uses beyond its capacity too. */
double cost_of(const Prices *prices, const Candidate *candidate, uint64_t capacity);

/* The two parts of that. */
double cost_of_room(const Prices *prices, const Candidate *candidate, uint64_t capacity);
double cost_of_misses(const Prices *prices, uint64_t misses, uint64_t bytes);

/* Finds the first choice's cheapest capacity and, if it is clearly cheaper, another's. Only those
 * with the goal's hits count, and the first choice must have been measured at one such. */
bool search_cheapest(Workload *workload, const Prices *prices, const Candidates *choices,
                     const Ladder *ladder, Goal goal, Found *first, Found *rival);

#endif
