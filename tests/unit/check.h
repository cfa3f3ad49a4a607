/* What a unit test needs: main() lists its cases with RUN, and a false CHECK ends it. */
#ifndef LRUBLOOM_TESTS_CHECK_H
#define LRUBLOOM_TESTS_CHECK_H

#include "base/job.h"

#include <stdio.h>
#include <stdlib.h>

static inline void check(bool holds, const char *claim, const char *file, int line) {
    if (holds)
        return;
    fprintf(stderr, "%s:%d: false: %s\n", file, line, claim);
    exit(EXIT_FAILURE);
}

/* Gives the case a job and a host of its own. */
static inline void run_case(void (*test)(Job *job), const char *name) {
    Host host = host_defaults();
    Job job;
    job_begin(&job, &host);
    test(&job);
    job_end(&job);
    printf("ok %s\n", name);
}

static inline bool failed_with(const Job *job, const char *words) {
    return job->status == STATUS_ERROR && strstr(job->message, words);
}

#define CHECK(claim) check(claim, #claim, __FILE__, __LINE__)
#define RUN(test) run_case(test, #test)

#endif
