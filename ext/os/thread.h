/* Helper threads. They work in child jobs and never touch SQLite. */
#ifndef LRUBLOOM_OS_THREAD_H
#define LRUBLOOM_OS_THREAD_H

#include "base/job.h"

#include <pthread.h>

/* A mutex and its condition variable. */
typedef struct Monitor {
    pthread_mutex_t lock;
    pthread_cond_t changed;
} Monitor;

#define MONITOR_INITIALIZER                                                                        \
    { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER }

/* With the lock held, waits for a signal, or at most 10 ms. False if the job must stop. */
bool monitor_wait(Monitor *monitor, Job *job);

/* The thread receives no signals, which are the host's business. */
bool thread_start(Job *job, pthread_t *thread, void *(*run)(void *), void *argument);

/* One of several independent pieces of work. Its job ends when it returns. */
typedef bool Task(Job *job, void *context, size_t index);

/* Runs tasks 0 to count - 1 on as many threads as the host allows, the caller's among them.
 * The first failure stops the rest. */
bool run_in_parallel(Job *job, Task *task, void *context, size_t count);

#endif
