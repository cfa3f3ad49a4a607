/* One replay of a sample, and what it shows. */
#ifndef LRUBLOOM_CACHE_SAMPLING_TRIAL_H
#define LRUBLOOM_CACHE_SAMPLING_TRIAL_H

#include "cache/sampling/weights.h"
#include "cache/setup.h"

/* What a cache holds at some moment. Sizes are in its capacity's unit. */
typedef struct Residents {
    double count, size, size_squared;
} Residents;

/* All after the warm-up, and of gets alone. */
typedef struct Trial {
    Misses misses;
    double late_misses;    /* weighted, in the second half of the source's reads */
    double missed_bytes;   /* weighted */
    double missed_cost;    /* weighted, and of passes too */
    double removals;       /* rows that delete their key */
    double removal_misses; /* that those cause */
    double weighted_removals;
    Counts counts;       /* the sample's */
    uint64_t peak_bytes; /* the real server's */
    Residents most;      /* each the greatest that was seen, in the warm-up too */
} Trial;

/* Replays a cache that has `scale` times the setup's room, and then frees all the job's memory. */
bool trial_run(Job *job, const Weights *weights, const Setup *setup, double scale, Trial *trial);

/* The same for the keys whose ids have this parity, at half the sample's scale. */
bool trial_run_half(Job *job, const Weights *weights, const Setup *setup, KeyId parity,
                    Trial *trial);

#endif
