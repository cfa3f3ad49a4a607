/* ext/os for a page: one thread, and no files but those that the user gave. */
#include "web/platform.h"

#include "base/memory.h"
#include "os/file.h"
#include "os/machine.h"
#include "os/thread.h"

#include <errno.h>

bool file_open(File *file, const char *path) {
    errno = ENOENT;
    file->descriptor = page_open(path);
    file->size = file->descriptor < 0 ? 0 : (uint64_t)page_size(file->descriptor);
    return file->descriptor >= 0;
}

void file_close(const File *file) {
    (void)file;
}

bool file_seek(const File *file, uint64_t position) {
    page_seek(file->descriptor, (double)position);
    return true;
}

bool file_read(Job *job, const File *file, uint8_t *to, size_t *size) {
    const int got = job_advance(job, 0) ? page_read(file->descriptor, -1, to, *size) : -1;
    errno = EIO;
    *size = got < 0 ? 0 : (size_t)got;
    return got >= 0;
}

size_t file_read_at(const File *file, uint64_t position, uint8_t *to, size_t size) {
    const int got = page_read(file->descriptor, (double)position, to, size);
    return got < 0 ? 0 : (size_t)got;
}

bool path_is_regular(const char *path) {
    return page_open(path) >= 0;
}

bool path_is_glob(const char *path) {
    (void)path;
    return false;
}

const char *const *path_matches(Job *job, const char *pattern, size_t *count) {
    (void)pattern;
    *count = 0;
    return memory_allocate(job, 0, sizeof(char *));
}

/* The module can address 4 GiB, and holds a trace and a question on it at once. */
Allowance machine_allowance(void) {
    return (Allowance){1, UINT64_C(3) << 30};
}

double machine_seconds(void) {
    return page_seconds();
}

void machine_prefer_huge_pages(void *data, size_t size) {
    (void)data, (void)size;
}

void progress_draw(Progress *progress, ProgressPlace place, uint64_t now_ms) {
    enum { REDRAW_MS = 100 };
    (void)place;
    if (now_ms < progress->next_draw_ms || !progress->label)
        return;
    progress->next_draw_ms = now_ms + REDRAW_MS;
    page_progress(progress->label,
                  progress->total > 0 ? (double)progress->done / (double)progress->total : -1);
}

void progress_erase(Progress *progress) {
    (void)progress;
}

bool monitor_wait(Monitor *monitor, Job *job) {
    (void)monitor;
    return job_advance(job, 0);
}

bool thread_start(Job *job, Thread *thread, void *(*run)(void *), void *argument) {
    (void)thread, (void)run, (void)argument;
    return job_fail(job, "a page cannot start a thread");
}

bool run_in_parallel(Job *job, Task *task, void *context, size_t count) {
    Job own;
    job_begin_child(&own, job, true);
    for (size_t i = 0; i < count && job_advance(&own, 0) && task(&own, context, i); i++)
        memory_free_all(&own);
    memory_free_all(&own);
    return job_adopt(job, &own);
}
