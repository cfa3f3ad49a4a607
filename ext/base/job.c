#include "base/job.h"

#include "os/machine.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { POLL_INTERVAL_MS = 10 };

Host host_defaults(void) {
    Allowance allowance = machine_allowance();
    return (Host){.threads = allowance.cores, .memory = allowance.memory / 2};
}

void job_end(Job *job) {
    if (job->blocks)
        memory_free_all(job);
    if (job->progress.is_drawn)
        progress_erase(&job->progress);
    if (job->has_polled && job->host->stop_polling)
        job->host->stop_polling(job->host);
    job->has_polled = false;
    if (job->message)
        free(job->message);
    job->message = NULL;
}

void job_begin_child(Job *child, Job *parent, bool on_same_thread) {
    *child = (Job){.host = parent->host,
                   .root = parent->root,
                   .on_host_thread = on_same_thread && parent->on_host_thread};
}

static void take_reason(Job *job, const Job *failed) {
    if (failed->status == STATUS_ERROR)
        job_record_error(job, "%s", failed->message);
    else
        job_record_status(job, failed->status);
}

/* Fails a job if another of its family has failed. Only the host's thread may read the reason,
 * since another may be ending that job. */
static void follow_family(Job *job) {
    const Job *failed = job->root->first_failed;
    if (!failed || !job_ok(job))
        return;
    if (job->on_host_thread)
        take_reason(job, failed);
    else
        job_record_status(job, STATUS_INTERRUPTED);
}

bool job_adopt(Job *parent, Job *child) {
    memory_hand_over(child, parent);
    if (parent->root->first_failed == child) {
        take_reason(parent, child);
        parent->root->first_failed = parent;
    }
    follow_family(parent);
    job_end(child);
    return job_ok(parent);
}

void job_record_status(Job *job, Status status) {
    if (!job_ok(job))
        return;
    job->status = status;
    Job *none = NULL;
    atomic_compare_exchange_strong(&job->root->first_failed, &none, job);
}

void job_record_error(Job *job, const char *format, ...) {
    if (!job_ok(job))
        return;
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    job->message = malloc(size);
    va_start(arguments, format);
    if (job->message)
        vsnprintf(job->message, size, format, arguments);
    va_end(arguments);
    job_record_status(job, job->message ? STATUS_ERROR : STATUS_NO_MEMORY);
}

void job_stage(Job *job, const char *label, uint64_t total) {
    Progress *progress = &job->root->progress;
    progress->label = label;
    progress->total = total;
    progress->done = 0;
}

bool job_may_use_files(Job *job) {
    return !job->host->locked ||
           job_fail(job, "this connection is locked, so no file can be read or written; use a "
                         "table, a query or a packed trace");
}

static void poll_host(Job *root) {
    uint64_t now = (uint64_t)(1000 * machine_seconds());
    if (now < root->host->next_poll_ms)
        return;
    root->host->next_poll_ms = now + POLL_INTERVAL_MS;
    root->has_polled = true;
    Status status = root->host->poll ? root->host->poll(root->host) : STATUS_OK;
    if (status != STATUS_OK)
        job_record_status(root, status);
    else if (root->host->progress)
        progress_draw(&root->progress, (ProgressPlace)root->host->progress, now);
}

bool job_advance(Job *job, uint64_t amount) {
    Job *root = job->root;
    root->progress.done += amount;
    if (job->on_host_thread)
        poll_host(root);
    follow_family(job);
    return job_ok(job);
}
