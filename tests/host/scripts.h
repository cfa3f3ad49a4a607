/* The SQL of host/scripts, which between them use every function.
 *
 * In each file an empty line ends a script. A script runs after host/setup.sql, has the same
 * outcome whenever it is run again, and succeeds unless its first line is `-- fails`. */
#ifndef LRUBLOOM_TESTS_SCRIPTS_H
#define LRUBLOOM_TESTS_SCRIPTS_H

#include "unit/check.h"

#include <glob.h>

#define ALL_SCRIPTS "host/scripts/*.sql"

enum { SCRIPTS_MAX = 500, SCRIPTS_SIZE_MAX = 1 << 18 };

typedef struct Scripts {
    const char *setup;
    const char *each[SCRIPTS_MAX];
    size_t count;
    char text[SCRIPTS_SIZE_MAX];
    size_t size;
} Scripts;

static inline char *append_file(Scripts *scripts, const char *path) {
    char *start = scripts->text + scripts->size;
    FILE *file = fopen(path, "r");
    check(file, "it opens", path, 0);
    scripts->size += fread(start, 1, SCRIPTS_SIZE_MAX - 1 - scripts->size, file) + 1;
    CHECK(feof(file) && fclose(file) == 0);
    return start;
}

/* `scripts` starts as zeros. */
static inline void read_scripts(Scripts *scripts, const char *pattern) {
    scripts->setup = append_file(scripts, "host/setup.sql");
    glob_t files;
    CHECK(glob(pattern, 0, NULL, &files) == 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        for (char *script = append_file(scripts, files.gl_pathv[i]); script;) {
            CHECK(scripts->count < SCRIPTS_MAX);
            scripts->each[scripts->count++] = script;
            script = strstr(script, "\n\n");
            if (script) {
                *script = '\0';
                script += 2;
            }
        }
    }
    globfree(&files);
}

static inline bool script_fails(const char *script) {
    return strncmp(script, "-- fails\n", 9) == 0;
}

#endif
