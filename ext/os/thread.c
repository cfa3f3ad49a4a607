#include "os/thread.h"

#include "base/memory.h"

#include <signal.h>
#include <time.h>

enum { WAIT_NS = 10000000, SECOND_NS = 1000000000 };

bool monitor_wait(Monitor *monitor, Job *job) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += (deadline.tv_nsec + WAIT_NS) / SECOND_NS;
    deadline.tv_nsec = (deadline.tv_nsec + WAIT_NS) % SECOND_NS;
    pthread_cond_timedwait(&monitor->changed, &monitor->lock, &deadline);
    return job_advance(job, 0);
}

bool thread_start(Job *job, Thread *thread, void *(*run)(void *), void *argument) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error == 0 ||
           job_fail(job, "cannot start a thread: %s; do without, with %s", strerror(error),
                    job_remedy(job, "lrubloom_config('threads', 1)", "--threads 1"));
}

typedef struct TaskQueue {
    Task *task;
    void *context;
    size_t count;
    atomic_size_t next;
    Monitor monitor;
    size_t finished; /* workers; guarded by the monitor */
} TaskQueue;

typedef struct Worker {
    TaskQueue *queue;
    Job job;
    Thread thread;
} Worker;

static void *work(void *argument) {
    Worker *worker = argument;
    TaskQueue *queue = worker->queue;
    for (size_t index = queue->next++; index < queue->count; index = queue->next++) {
        if (!job_advance(&worker->job, 0) || !queue->task(&worker->job, queue->context, index))
            break;
        memory_free_all(&worker->job);
    }
    monitor_lock(&queue->monitor);
    queue->finished++;
    monitor_signal(&queue->monitor);
    monitor_unlock(&queue->monitor);
    return NULL;
}

bool run_in_parallel(Job *job, Task *task, void *context, size_t count) {
    TaskQueue queue = {
        .task = task, .context = context, .count = count, .monitor = MONITOR_INITIALIZER};
    size_t wanted = max_u64(min_u64(count, job->host->threads), 1);
    Worker *workers = memory_allocate(job, wanted, sizeof *workers);
    if (!workers)
        return false;
    for (size_t i = 0; i < wanted; i++) {
        workers[i].queue = &queue;
        job_begin_child(&workers[i].job, job, i == 0);
    }
    size_t started = 1;
    while (started < wanted && thread_start(job, &workers[started].thread, work, &workers[started]))
        started++;
    work(&workers[0]);

    /* Only this thread can notice Ctrl-C, so it must not simply block in a join. */
    monitor_lock(&queue.monitor);
    while (queue.finished < started)
        monitor_wait(&queue.monitor, job);
    monitor_unlock(&queue.monitor);
    for (size_t i = 0; i < started; i++) {
        if (i > 0)
            thread_join(workers[i].thread);
        job_adopt(job, &workers[i].job);
    }
    memory_free(job, workers);
    return job_ok(job);
}
