/* Reading files and pipes, and finding files by name. */
#ifndef LRUBLOOM_OS_FILE_H
#define LRUBLOOM_OS_FILE_H

#include "base/job.h"

typedef struct File {
    int descriptor;
    uint64_t size; /* 0 for a pipe or a device */
} File;

/* Those of these that return false leave the reason in errno. Close a file even if opening failed.
 */
bool file_open(File *file, const char *path);
void file_close(const File *file);
bool file_seek(const File *file, uint64_t position);

/* Reads up to `*size` bytes and sets it to their number, which is 0 at the end. It waits for a
 * silent pipe, and also returns false if the job must stop meanwhile. */
bool file_read(Job *job, const File *file, uint8_t *to, size_t *size);

/* For a regular file, from any thread. Returns how many bytes it could read. */
size_t file_read_at(const File *file, uint64_t position, uint8_t *to, size_t size);

/* Whether the path leads to a regular file, which unlike a pipe can be read a second time. */
bool path_is_regular(const char *path);

/* Whether the path has wildcards, and no file has that very name. */
bool path_is_glob(const char *path);

/* The files that match a pattern, without folders, with log.2 before log.10. NULL on failure. */
const char *const *path_matches(Job *job, const char *pattern, size_t *count);

/* The path from the root, or as it is if the current folder is unknown. */
const char *path_absolute(Job *job, const char *path);

#endif
