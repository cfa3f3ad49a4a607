/* A load that fails halfway says why, and leaves a connection that works and closes. */
#include "host.h"

static void give_null(sqlite3_context *context, int argc, sqlite3_value **argv) {
    (void)context, (void)argc, (void)argv;
}

/* SQLite refuses to replace a function while a statement runs, as this SELECT does. */
static void load_beside(const char *function, int argc) {
    sqlite3 *db = NULL;
    CHECK(sqlite3_open(":memory:", &db) == SQLITE_OK);
    CHECK(sqlite3_enable_load_extension(db, 1) == SQLITE_OK);
    CHECK(sqlite3_create_function(db, function, argc, SQLITE_UTF8, NULL, give_null, NULL, NULL) ==
          SQLITE_OK);
    CHECK(run_script(db, "SELECT load_extension('" LIBRARY "')").code == SQLITE_ERROR);
    CHECK(strstr(sqlite3_errmsg(db), "lrubloom cannot replace"));
    CHECK(strstr(sqlite3_errmsg(db), function));
    CHECK(run_script(db, "SELECT 1; SELECT * FROM trace_zipf(3, 2)").code == SQLITE_OK);

    /* The remedy that the message names. */
    CHECK(sqlite3_load_extension(db, LIBRARY, NULL, NULL) == SQLITE_OK);
    CHECK(run_script(db, "SELECT lrubloom_version(), hll_count(hll_build(1))").code == SQLITE_OK);
    CHECK(sqlite3_close(db) == SQLITE_OK);
}

int main(void) {
    load_beside("round_half_even", 2);
    load_beside("bloom_contains", 2);
    puts("ok");
}
