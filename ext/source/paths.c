#include "source/paths.h"

#include "base/memory.h"

#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

static bool add_path(Job *job, Paths *paths, const char *path) {
    if (paths->count == PATHS_MAX)
        return job_fail(job, "the source has more than the limit of %d files; read a part of them",
                        PATHS_MAX);
    paths->items =
        memory_reserve(job, paths->items, &paths->capacity, paths->count + 1, sizeof *paths->items);
    if (paths->items)
        paths->items[paths->count++] = path;
    return paths->items != NULL;
}

static void free_matches(void *matches) {
    globfree(matches);
}

static int compare_names(const void *a, const void *b) {
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

/* GLOB_MARK ends a folder's name with a slash, and folders are passed over. */
static bool add_matches(Job *job, Paths *paths, const char *pattern) {
    glob_t *matches = memory_allocate_resource(job, sizeof *matches, free_matches);
    if (!matches)
        return false;
    if (glob(pattern, GLOB_MARK | GLOB_NOSORT, NULL, matches) == GLOB_NOSPACE)
        return job_out_of_memory(job);
    size_t first = paths->count;
    for (size_t i = 0; i < matches->gl_pathc; i++) {
        const char *path = matches->gl_pathv[i];
        if (path[strlen(path) - 1] != '/' && !add_path(job, paths, path))
            return false;
    }
    if (paths->count == first)
        return job_fail(job,
                        "no file matches %s; check the pattern, and that its folder can be read",
                        bytes_quote(bytes_of_text(pattern)).text);
    qsort(paths->items + first, paths->count - first, sizeof *paths->items, compare_names);
    return job_advance(job, 0);
}

bool paths_expand(Job *job, const Description *description, Paths *paths) {
    *paths = (Paths){0};
    if (!job_may_use_files(job))
        return false;
    for (size_t i = 0; i < description->file_count; i++) {
        const char *path = description->files[i];
        bool is_glob = description->style == STYLE_DESCRIBED && strpbrk(path, "*?[") &&
                       access(path, F_OK) != 0;
        if (!(is_glob ? add_matches(job, paths, path) : add_path(job, paths, path)))
            return false;
    }
    return true;
}
