/* Prints LRU's hit rate on a trace file, with lrubloom linked in.
 *
 *   cc hit_rate.c -o hit_rate $(pkg-config --cflags --libs lrubloom sqlite3)
 *   ./hit_rate trace.txt 1000
 */
#include <lrubloom.h>
#include <stdio.h>

static int print_hit_rate(sqlite3 *db, const char *path, const char *capacity) {
    sqlite3_stmt *query;
    const char *sql = "SELECT hit_rate FROM lru_replay('file:' || ?, ?)";
    if (sqlite3_prepare_v2(db, sql, -1, &query, NULL) != SQLITE_OK)
        return SQLITE_ERROR;
    sqlite3_bind_text(query, 1, path, -1, SQLITE_STATIC);
    sqlite3_bind_text(query, 2, capacity, -1, SQLITE_STATIC);
    while (sqlite3_step(query) == SQLITE_ROW)
        printf("%.4f\n", sqlite3_column_double(query, 0));
    return sqlite3_finalize(query);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("Usage: hit_rate TRACE_FILE CAPACITY\n", stderr);
        return 2;
    }
    sqlite3_auto_extension((void (*)(void))sqlite3_lrubloom_init);
    sqlite3 *db;
    int code = sqlite3_open(":memory:", &db);
    if (code == SQLITE_OK)
        code = print_hit_rate(db, argv[1], argv[2]);
    if (code != SQLITE_OK)
        fprintf(stderr, "%s\n", sqlite3_errmsg(db));
    sqlite3_close(db);
    return code != SQLITE_OK;
}
