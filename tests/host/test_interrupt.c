/* Ctrl-C or a progress handler ends long calls and leaves the connection working. scripts/bench
 * times how promptly.
 *
 * Left alone, each of these would outlast the test's time limit. */
#include "host.h"

#include <pthread.h>
#include <unistd.h>

static const char *const endless_scripts[] = {
    "SELECT * FROM trace_stats('SELECT key FROM trace_zipf(1e18, 9) WHERE key = 0')",
    "SELECT * FROM trace_stats('SELECT 1 FROM trace_zipf(1e18, 9) WHERE n % 999 = 0')",
    "SELECT trace_pack(n, key) FROM trace_zipf(1e18, 9) WHERE n % 999 = 0",
    "SELECT bloom_load('SELECT max(key) FROM trace_zipf(1e18, 9)')",
    "SELECT * FROM lru_replay((SELECT * FROM packed), (SELECT * FROM many), 'all')",
};

static atomic_bool is_running;

static void *keep_interrupting(void *db) {
    while (is_running) {
        usleep(300000);
        sqlite3_interrupt(db);
    }
    return NULL;
}

static void interrupt(sqlite3 *db, const char *sql) {
    pthread_t thread;
    is_running = true;
    CHECK(pthread_create(&thread, NULL, keep_interrupting, db) == 0);
    Outcome outcome = run_script(db, sql);
    is_running = false;
    CHECK(pthread_join(thread, NULL) == 0);
    check(outcome.code == SQLITE_INTERRUPT, sqlite3_errmsg(db), sql, 0);
}

static int stop_at_third_call(void *calls) {
    return ++*(int *)calls >= 3;
}

/* The statement is a few instructions long, so only lrubloom's polls can bring on the handler. */
static void stop_by_handler(sqlite3 *db, int instructions) {
    int calls = 0;
    sqlite3_progress_handler(db, instructions, stop_at_third_call, &calls);
    CHECK(run_script(db, endless_scripts[COUNT_OF(endless_scripts) - 1]).code == SQLITE_INTERRUPT);
    sqlite3_progress_handler(db, 0, NULL, NULL);
}

int main(void) {
    const char *const short_script =
        "SELECT hits FROM lru_replay((SELECT * FROM packed), '[1, 9]')";
    sqlite3 *db = open_connection();
    CHECK(run_script(db,
                     "CREATE TABLE packed AS SELECT trace_pack(n, key) FROM trace_zipf(2e6, 1e5);"
                     "CREATE TABLE many AS SELECT json_group_array(n) FROM trace_zipf(7000, 1)")
              .code == SQLITE_OK);
    Outcome usual = run_script(db, short_script);
    for (size_t i = 0; i < COUNT_OF(endless_scripts); i++) {
        interrupt(db, endless_scripts[i]);
        CHECK(usual.code == SQLITE_OK && same_outcome(run_script(db, short_script), usual));
    }
    stop_by_handler(db, 100000);
    CHECK(same_outcome(run_script(db, short_script), usual));
    CHECK(sqlite3_close(db) == SQLITE_OK);
    puts("ok");
}
