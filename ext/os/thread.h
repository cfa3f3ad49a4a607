/* Helper threads. They work in child jobs and never touch SQLite. */
#ifndef LRUBLOOM_OS_THREAD_H
#define LRUBLOOM_OS_THREAD_H

#include "base/job.h"

#ifdef __wasm__ /* there is one thread, so nothing ever waits */
#define THREADS_MAX 1
typedef int pthread_t, pthread_mutex_t, pthread_cond_t;
#define PTHREAD_MUTEX_INITIALIZER 0
#define PTHREAD_COND_INITIALIZER 0
#define pthread_mutex_lock(lock) (void)(lock)
#define pthread_mutex_unlock(lock) (void)(lock)
#define pthread_cond_signal(condition) (void)(condition)
#define pthread_cond_wait(condition, lock) (void)(lock)
#define pthread_join(thread, result) (void)(thread)
#else
#define THREADS_MAX 1024
#include <pthread.h>
#endif

/* A mutex and its condition variable. */
typedef struct Monitor {
    pthread_mutex_t lock;
    pthread_cond_t changed;
} Monitor;

#define MONITOR_INITIALIZER                                                                        \
    { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER }

static inline void monitor_lock(Monitor *monitor) {
    pthread_mutex_lock(&monitor->lock);
}

static inline void monitor_unlock(Monitor *monitor) {
    pthread_mutex_unlock(&monitor->lock);
}

static inline void monitor_signal(Monitor *monitor) {
    pthread_cond_signal(&monitor->changed);
}

/* With the lock held, waits for a signal however long it takes. Not for the host's thread. */
static inline void monitor_sleep(Monitor *monitor) {
    pthread_cond_wait(&monitor->changed, &monitor->lock);
}

/* With the lock held, waits for a signal, or at most 10 ms. False if the job must stop. */
bool monitor_wait(Monitor *monitor, Job *job);

typedef pthread_t Thread;

/* The thread blocks every signal, so that the host's own threads get them. */
bool thread_start(Job *job, Thread *thread, void *(*run)(void *), void *argument);

static inline void thread_join(Thread thread) {
    pthread_join(thread, NULL);
}

/* One of several independent pieces of work. Its job ends when it returns. */
typedef bool Task(Job *job, void *context, size_t index);

/* Runs tasks 0 to count - 1 on as many threads as the host allows, the caller's among them.
 * The first failure stops the rest. */
bool run_in_parallel(Job *job, Task *task, void *context, size_t count);

#endif
