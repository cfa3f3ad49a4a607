/* A bloom_set answers from the database that is there now, however that was swapped in. The host
 * keeps its statements prepared, as most language bindings do. */
#include "host.h"

enum { KEYS = 1000 };

/* SQLite crashes on a table-valued function that was used before sqlite3_deserialize(). */
static const char PROBE[] =
    "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r LIMIT 1000) "
    "SELECT count(*) FROM r, seen WHERE key = ? + n";

static void run(sqlite3 *db, const char *sql) {
    CHECK(run_script(db, sql).code == SQLITE_OK);
}

/* All images have one schema and one version of it, but the two sets may swap their root pages. */
static sqlite3 *make_image(int first_key, bool is_swapped) {
    sqlite3 *db = open_connection();
    char *sql = sqlite3_mprintf("CREATE VIRTUAL TABLE %s USING bloom_set(1e-9);"
                                "CREATE VIRTUAL TABLE %s USING bloom_set(1e-9);"
                                "INSERT INTO seen SELECT %d + n FROM trace_zipf(%d, 1)",
                                is_swapped ? "other" : "seen", is_swapped ? "seen" : "other",
                                first_key, KEYS);
    run(db, sql);
    sqlite3_free(sql);
    return db;
}

static void deserialize(sqlite3 *db, sqlite3 *image) {
    sqlite3_int64 size;
    unsigned char *bytes = sqlite3_serialize(image, "main", &size, 0);
    unsigned flags = SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE;
    CHECK(sqlite3_deserialize(db, "main", bytes, size, size, flags) == SQLITE_OK);
}

static void back_up(sqlite3 *db, sqlite3 *image) {
    sqlite3_backup *backup = sqlite3_backup_init(db, "main", image, "main");
    CHECK(sqlite3_backup_step(backup, -1) == SQLITE_DONE);
    CHECK(sqlite3_backup_finish(backup) == SQLITE_OK);
}

static int count_found(sqlite3_stmt *probe, int first_key) {
    sqlite3_bind_int(probe, 1, first_key);
    CHECK(sqlite3_step(probe) == SQLITE_ROW);
    int count = sqlite3_column_int(probe, 0);
    sqlite3_reset(probe);
    return count;
}

static void check_swaps(void (*swap_in)(sqlite3 *db, sqlite3 *image)) {
    sqlite3 *db = open_connection();
    sqlite3_stmt *probe = NULL;
    for (int round = 0; round < 6; round++) {
        sqlite3 *image = make_image(round * KEYS, round % 3 == 2);
        swap_in(db, image);
        CHECK(sqlite3_close(image) == SQLITE_OK);
        if (!probe)
            CHECK(sqlite3_prepare_v2(db, PROBE, -1, &probe, NULL) == SQLITE_OK);
        if (round > 3)
            run(db, "INSERT INTO seen VALUES ('one more')");
        CHECK(count_found(probe, round * KEYS) == KEYS);
        CHECK(count_found(probe, (round - 1) * KEYS) == 0);
    }
    sqlite3_finalize(probe);
    CHECK(sqlite3_close(db) == SQLITE_OK);
}

int main(void) {
    check_swaps(deserialize);
    check_swaps(back_up);
    return 0;
}
