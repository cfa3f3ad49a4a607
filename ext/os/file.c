#include "os/file.h"

#include "base/buffer.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIPE_WAIT_MS = 20 };

bool file_open(File *file, const char *path) {
    /* Without O_NONBLOCK, opening a named pipe would wait for its writer and ignore Ctrl-C. */
    file->descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    struct stat status;
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0)
        return false;
    file->size = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
    return true;
}

void file_close(const File *file) {
    if (file->descriptor >= 0)
        close(file->descriptor);
}

bool file_seek(const File *file, uint64_t position) {
    return lseek(file->descriptor, (off_t)position, SEEK_SET) >= 0;
}

bool file_read(Job *job, const File *file, uint8_t *to, size_t *size) {
    while (job_advance(job, 0)) {
        struct pollfd wanted = {file->descriptor, POLLIN, 0};
        int ready = file->size > 0 ? 1 : poll(&wanted, 1, PIPE_WAIT_MS);
        ssize_t got = ready > 0 ? read(file->descriptor, to, *size) : -1;
        if (got >= 0) {
            *size = (size_t)got;
            return true;
        }
        if (ready != 0 && errno != EINTR && errno != EAGAIN)
            break;
    }
    return false;
}

size_t file_read_at(const File *file, uint64_t position, uint8_t *to, size_t size) {
    ssize_t got = pread(file->descriptor, to, size, (off_t)position);
    return got > 0 ? (size_t)got : 0;
}

bool path_is_regular(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool path_is_glob(const char *path) {
    return strpbrk(path, "*?[") && access(path, F_OK) != 0;
}

static void free_matches(void *matches) {
    globfree(matches);
}

const char *const *path_matches(Job *job, const char *pattern, size_t *count) {
    glob_t *matches = memory_allocate_resource(job, sizeof *matches, free_matches);
    if (matches && glob(pattern, GLOB_MARK | GLOB_NOSORT, NULL, matches) == GLOB_NOSPACE)
        job_out_of_memory(job);
    const char **paths =
        matches && job_ok(job) ? memory_allocate(job, matches->gl_pathc, sizeof *paths) : NULL;
    if (!paths)
        return NULL;
    *count = 0;
    for (size_t i = 0; i < matches->gl_pathc; i++) {
        const char *path = matches->gl_pathv[i];
        if (path[strlen(path) - 1] != '/') /* GLOB_MARK ends a folder's name with a slash */
            paths[(*count)++] = path;
    }
    qsort(paths, *count, sizeof *paths, compare_naturally);
    return paths;
}

const char *path_absolute(Job *job, const char *path) {
    char folder[PATH_MAX];
    if (path[0] == '/' || !getcwd(folder, sizeof folder))
        return path;
    Buffer joined = {.job = job};
    buffer_printf(&joined, "%s/%s", strcmp(folder, "/") == 0 ? "" : folder, path);
    return buffer_text(&joined);
}
