/* What the fuzz targets share. A false CHECK exits, which libFuzzer reports as a finding. */
#ifndef LRUBLOOM_TESTS_FUZZ_H
#define LRUBLOOM_TESTS_FUZZ_H

#include "unit/check.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { FUZZ_MEMORY = 16 << 20 };

/* Gives the trial a job of its own, with a small budget. It returns whether its input was taken.
 * Either way the job must agree, a refusal must have a reason, and no memory may stay charged. */
static inline bool run_trial(bool (*trial)(Job *job, Bytes data, void *context), Bytes data,
                             void *context) {
    Host host = {.threads = 1, .memory = FUZZ_MEMORY};
    Job job;
    job_begin(&job, &host);
    bool is_taken = trial(&job, data, context);
    CHECK(is_taken ? job_ok(&job) : job.status == STATUS_ERROR && job.message[0]);
    job_end(&job);
    CHECK(job.memory_used == 0);
    return is_taken;
}

/* Takes a byte off the front, to choose a target's options by. */
static inline uint8_t take_choice(Bytes *data) {
    if (data->size == 0)
        return 0;
    uint8_t choice = data->data[0];
    *data = bytes_after(*data, 1);
    return choice;
}

#endif
