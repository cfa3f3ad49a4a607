#include "os/replace.h"

#include "base/buffer.h"
#include "base/memory.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct Draft {
    struct Draft *next;
    char target[PATH_MAX];
    char path[PATH_MAX + 32];
    bool exists;
} Draft;

static void discard(void *resource) {
    const Draft *draft = resource;
    if (draft->exists)
        unlink(draft->path);
}

static bool refuse(Job *job, const char *path, const char *reason) {
    Buffer name = {.job = job};
    buffer_append_printable(&name, bytes_of_text(path));
    return job_fail(job, "cannot write %s; %s", buffer_text(&name), reason);
}

static bool refuse_for_errno(Job *job, const char *path) {
    char reason[160];
    snprintf(reason, sizeof reason, "check its folder, its permissions and the free space (%s)",
             strerror(errno));
    return refuse(job, path, reason);
}

/* Errors are ignored here, since opening the draft then fails too. */
static void make_folders(char *path) {
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
}

static bool write_draft(Draft *draft, const struct stat *earlier, Bytes text) {
    make_folders(draft->path);
    unlink(draft->path); /* one that a killed process left */
    FILE *file = fopen(draft->path, "wxe");
    if (!file)
        return false;
    draft->exists = true;
    bool is_whole = (!earlier || fchmod(fileno(file), earlier->st_mode & ACCESSPERMS) == 0) &&
                    fwrite(text.data, 1, text.size, file) == text.size && fputc('\n', file) != EOF;
    return fclose(file) == 0 && is_whole;
}

bool replacement_add(Job *job, Replacement *replacement, const char *path, Bytes text) {
    if (!job_may_use_files(job))
        return false;
    Draft *draft = memory_allocate_resource(job, sizeof *draft, discard);
    if (!draft)
        return false;
    draft->next = replacement->drafts;
    replacement->drafts = draft;

    struct stat earlier;
    bool is_new = stat(path, &earlier) != 0;
    if (is_new && errno != ENOENT)
        return refuse_for_errno(job, path);
    if (!is_new && !S_ISREG(earlier.st_mode))
        return refuse(job, path, "check that no folder has a report's name, and no device");
    if (is_new)
        snprintf(draft->target, sizeof draft->target, "%s", path);
    else if (!realpath(path, draft->target) || access(path, W_OK) != 0)
        return refuse_for_errno(job, path);
    static atomic_uint drafts_made; /* threads may be writing the same file */
    snprintf(draft->path, sizeof draft->path, "%s.%d.%u.part", draft->target, (int)getpid(),
             drafts_made++);
    return write_draft(draft, is_new ? NULL : &earlier, text) || refuse_for_errno(job, path);
}

bool replacement_commit(Job *job, Replacement *replacement) {
    for (Draft *draft = replacement->drafts; draft; draft = draft->next) {
        if (rename(draft->path, draft->target) != 0)
            return refuse_for_errno(job, draft->target);
        draft->exists = false;
    }
    return true;
}
