/* The rest of ext/os, for WebAssembly: one thread, no signals and no sockets. */
#include "web/platform.h"

#include "base/memory.h"
#include "command/capture/capture.h"
#include "os/machine.h"
#include "os/thread.h"

/* The module can address 4 GiB, and holds a trace and a question on it at once. */
Allowance machine_allowance(void) {
    return (Allowance){1, UINT64_C(3) << 30};
}

double machine_seconds(void) {
    return js_seconds();
}

void machine_prefer_huge_pages(void *data, size_t size) {
    (void)data, (void)size;
}

void machine_prepare_command(void) {
}

void progress_draw(Progress *progress, ProgressPlace place, uint64_t now_ms) {
    enum { REDRAW_MS = 100 };
    (void)place;
    if (now_ms < progress->next_draw_ms || !progress->label)
        return;
    progress->next_draw_ms = now_ms + REDRAW_MS;
    progress->is_drawn = true;
    js_progress(progress->label,
                progress->total > 0 ? (double)progress->done / (double)progress->total : -1);
}

void progress_erase(Progress *progress) {
    if (progress->is_drawn)
        js_progress("", 0);
    progress->is_drawn = false;
}

bool monitor_wait(Monitor *monitor, Job *job) {
    (void)monitor;
    return job_advance(job, 0);
}

bool thread_start(Job *job, Thread *thread, void *(*run)(void *), void *argument) {
    (void)thread, (void)run, (void)argument;
    return job_fail(job, "this build cannot start a thread");
}

bool run_in_parallel(Job *job, Task *task, void *context, size_t count) {
    Job own;
    job_begin_child(&own, job, true);
    for (size_t i = 0; i < count && job_advance(&own, 0) && task(&own, context, i); i++)
        memory_free_all(&own);
    memory_free_all(&own);
    return job_adopt(job, &own);
}

bool capture_take(const Question *question, const char *url, Buffer *text) {
    (void)url, (void)text;
    return job_fail(question->job,
                    "a server can be captured only on Linux; there, run lrubloom-capture on its "
                    "URL, and bring the file that it writes here");
}
