/* The files of ext/os, through JavaScript. A page has only those that the user gave it. */
#include "base/buffer.h"
#include "base/memory.h"
#include "os/file.h"
#include "os/replace.h"
#include "web/platform.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>

static bool succeeded(int result) {
    if (result < 0)
        errno = -result;
    return result >= 0;
}

bool file_open(File *file, const char *path) {
    file->descriptor = js_open(path);
    file->size = file->descriptor < 0 ? 0 : (uint64_t)js_size(file->descriptor);
    return succeeded(file->descriptor);
}

void file_close(const File *file) {
    if (file->descriptor >= 0)
        js_close(file->descriptor);
}

bool file_seek(const File *file, uint64_t position) {
    js_seek(file->descriptor, (double)position);
    return true;
}

bool file_read(Job *job, const File *file, uint8_t *to, size_t *size) {
    const int got = job_advance(job, 0) ? js_read(file->descriptor, -1, to, *size) : -EINTR;
    *size = got < 0 ? 0 : (size_t)got;
    return succeeded(got);
}

size_t file_read_at(const File *file, uint64_t position, uint8_t *to, size_t size) {
    const int got = js_read(file->descriptor, (double)position, to, size);
    return got < 0 ? 0 : (size_t)got;
}

bool path_is_regular(const char *path) {
    return js_kind(path) == PATH_REGULAR;
}

bool path_is_glob(const char *path) {
    return strpbrk(path, "*?[") && js_kind(path) == PATH_MISSING;
}

static const char *join(Job *job, const char *a, const char *b, const char *c) {
    Buffer joined = {.job = job};
    buffer_printf(&joined, "%s%s%s", a, b, c);
    return buffer_text(&joined);
}

/* Appends a pointer to each match. `start` is matched already, and `rest` is the pattern after it.
 */
// NOLINTNEXTLINE(misc-no-recursion): once for each folder in the pattern
static void add_matches(Buffer *matches, const char *start, const char *rest) {
    Job *job = matches->job;
    if (!*rest) {
        const PathKind kind = js_kind(start);
        if (kind == PATH_REGULAR || kind == PATH_OTHER)
            buffer_append(matches, (Bytes){(const uint8_t *)&start, sizeof start});
        return;
    }
    const size_t size = strcspn(rest, "/");
    const char *slash = rest[size] ? "/" : "", *after = rest + size + strlen(slash);
    Buffer copy = {.job = job};
    buffer_append(&copy, (Bytes){(const uint8_t *)rest, size});
    const char *part = buffer_text(&copy);
    char *names = strpbrk(part, "*?[") ? js_list(*start ? start : ".") : NULL, *unread = names;
    if (!names && job_ok(job))
        add_matches(matches, join(job, start, part, slash), after);
    while (unread && *unread && job_ok(job)) {
        const char *name = strsep(&unread, "/");
        if (fnmatch(part, name, FNM_PERIOD) == 0)
            add_matches(matches, join(job, start, name, slash), after);
    }
    free(names);
}

const char *const *path_matches(Job *job, const char *pattern, size_t *count) {
    Buffer matches = {.job = job};
    add_matches(&matches, "", pattern);
    *count = matches.size / sizeof(char *);
    const char **paths = job_ok(job) ? memory_allocate(job, *count, sizeof *paths) : NULL;
    if (paths && *count > 0)
        qsort(memcpy(paths, matches.data, matches.size), *count, sizeof *paths, compare_naturally);
    return paths;
}

const char *path_absolute(Job *job, const char *path) {
    char *absolute = js_absolute(path);
    const char *copy = join(job, absolute ? absolute : path, "", "");
    free(absolute);
    return copy;
}

static bool is_written(Job *job, const char *path, int result) {
    Buffer name = {.job = job};
    buffer_append_printable(&name, bytes_of_text(path));
    return result == 0 ||
           job_fail(job,
                    "cannot write %s; check its folder, its permissions and the free space (%s)",
                    buffer_text(&name), strerror(-result));
}

bool replacement_add(Job *job, Replacement *replacement, const char *path, Bytes text) {
    (void)replacement;
    return is_written(job, path, js_draft(path, text.data, text.size));
}

bool replacement_commit(Job *job, Replacement *replacement) {
    (void)replacement;
    return is_written(job, "the reports", js_commit());
}
