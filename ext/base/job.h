/* A Job holds what one call needs of its surroundings: its memory, its error, and Ctrl-C.
 *
 * A function that can fail takes a Job, and returns false or NULL once the job holds the reason.
 * The job owns all that was allocated through it (see memory.h) and job_end() releases whatever
 * is left, so a failing function simply returns.
 *
 * A job is used by one thread at a time and must not move. Another thread works in a child job. */
#ifndef LRUBLOOM_BASE_JOB_H
#define LRUBLOOM_BASE_JOB_H

#include "base/bytes.h"
#include "os/progress.h"

#include <stdatomic.h>

typedef enum Status { STATUS_OK, STATUS_ERROR, STATUS_NO_MEMORY, STATUS_INTERRUPTED } Status;

/* What the embedding program allows its jobs. */
typedef struct Host {
    uint64_t threads;
    uint64_t memory;   /* the budget of a job and its children, in bytes */
    uint64_t progress; /* a ProgressPlace */
    uint64_t locked;   /* 1 to forbid files */
    bool is_command;   /* the user runs a command, not SQL; see job_remedy() */
    bool shows_keys;   /* the advice may quote keys without masking them */

    /* Both may be NULL, and are called on the host's thread only. `poll` gives STATUS_OK unless the
     * job must stop. `stop_polling` is called at the end of a job that has called `poll`. */
    Status (*poll)(struct Host *host);
    void (*stop_polling)(struct Host *host);
    uint64_t next_poll_ms;
} Host;

typedef struct Job {
    Host *host;
    struct Job *root; /* itself, unless it is a child */
    struct Block *blocks;
    Status status;
    char *message; /* for STATUS_ERROR */
    bool on_host_thread;
    bool has_polled;

    /* Used in the root alone. */
    struct Job *_Atomic first_failed; /* of the family; the others take on its failure */
    _Atomic uint64_t memory_used;
    Progress progress;
} Job;

/* All the cores and half the memory that the process may use, no progress bar, no interruptions. */
Host host_defaults(void);

/* This runs for every scalar call, and clearing the struct in two parts is faster than in one. */
static inline void job_begin(Job *job, Host *host) {
    memset(job, 0, offsetof(Job, progress));
    job->progress = (Progress){0};
    job->host = host;
    job->root = job;
    job->on_host_thread = true;
}

/* Releases all that the job still owns. Harmless on a job that has ended or is all zeros. */
void job_end(Job *job);

/* In memory.c. The first frees all the memory of a job, which may go on. */
void memory_free_all(Job *job);
void memory_hand_over(Job *from, Job *to);

/* Begins a job that shares its parent's budget and stops when any of the family fails. */
void job_begin_child(Job *child, Job *parent, bool on_same_thread);

/* On the host's thread, ends a child that is done, giving the parent its memory and any failure.
 * Returns whether the parent is still sound. */
bool job_adopt(Job *parent, Job *child);

/* Each of these records a failure, unless there is one already. A message is a sentence without
 * its capital or full stop: it names the value at fault, then after a semicolon the remedy. */
void job_record_error(Job *job, const char *format, ...) __attribute__((format(printf, 2, 3)));
void job_record_status(Job *job, Status status);

/* `return job_fail(job, ...)` records an error and returns false. It is a macro so that compilers
 * and analysers, which do not look into variadic functions, can see the false. */
#define job_fail(job, ...) (job_record_error(job, __VA_ARGS__), false)

/* Chooses the words for a remedy that this caller can use, as in
 *     job_fail(job, "...; give %s", job_remedy(job, "\"format\": \"lines\"", "--format lines")) */
static inline const char *job_remedy(const Job *job, const char *in_sql, const char *in_command) {
    return job->host->is_command ? in_command : in_sql;
}

/* What completes "raise the memory budget with ...". */
static inline const char *job_memory_remedy(const Job *job) {
    return job_remedy(job, "lrubloom_config('memory', bytes)", "--memory");
}

static inline bool job_out_of_memory(Job *job) {
    job_record_status(job, STATUS_NO_MEMORY);
    return false;
}

static inline bool job_ok(const Job *job) {
    return job->status == STATUS_OK;
}

/* Fails if the host is locked. Whatever opens or lists files asks this first. */
bool job_may_use_files(Job *job);

/* Names the work ahead for the progress bar. `total` is in any unit, or 0 if unknown. */
void job_stage(Job *job, const char *label, uint64_t total);

/* Counts `amount` more of the stage as done. False means stop: Ctrl-C was pressed or a related
 * job failed. It reads the clock, so long loops call it about every JOB_STRIDE small steps. */
bool job_advance(Job *job, uint64_t amount);
enum { JOB_STRIDE = 1 << 16 };

/* The same for a loop over small steps, to be called with the number of each. */
static inline bool job_step(Job *job, uint64_t step) {
    return step % JOB_STRIDE != JOB_STRIDE - 1 || job_advance(job, JOB_STRIDE);
}

#endif
