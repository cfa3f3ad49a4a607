/* Loads the library as SQLite 3.31 would, and prints its answer. All but three of the host's
 * routines are NULL, so calling another crashes, as calling one that the host predates would. */
#define SQLITE_CORE
#include <dlfcn.h>
#include <sqlite3ext.h>
#include <stdio.h>

static const char *version(void) {
    return "3.31.1";
}

static int version_number(void) {
    return 3031001;
}

int main(int argc, char **argv) {
    const sqlite3_api_routines routines = {
        .libversion = version, .libversion_number = version_number, .mprintf = sqlite3_mprintf};
    void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!library)
        return 2;
    sqlite3_loadext_entry entry;
    *(void **)&entry = dlsym(library, "sqlite3_lrubloom_init");
    char *error = NULL;
    int code = entry(NULL, &error, &routines);
    printf("%d %s\n", code, error);
    sqlite3_free(error);
    return 0;
}
