/* For tests that are themselves the host program, with SQLite and lrubloom linked in. */
#ifndef LRUBLOOM_TESTS_HOST_H
#define LRUBLOOM_TESTS_HOST_H

#include "base/hash.h"
#include "lrubloom.h"
#include "unit/check.h"

static inline sqlite3 *open_connection(void) {
    sqlite3 *db = NULL;
    char *error = NULL;
    CHECK(sqlite3_open(":memory:", &db) == SQLITE_OK);
    CHECK(sqlite3_lrubloom_init(db, &error, NULL) == SQLITE_OK);
    return db;
}

/* What a script came to: its result code, and a digest of its rows and its error message. */
typedef struct Outcome {
    int code;
    uint64_t digest;
} Outcome;

static inline void digest_value(Outcome *outcome, const void *data, int size) {
    outcome->digest = hash_mix(outcome->digest + 1) ^ hash_xxh3((Bytes){data, (size_t)size});
}

static inline int digest_rows(sqlite3_stmt *statement, Outcome *outcome) {
    int code;
    while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
        for (int i = 0; i < sqlite3_column_count(statement); i++) {
            const void *data = sqlite3_column_blob(statement, i);
            if (!data && sqlite3_errcode(sqlite3_db_handle(statement)) == SQLITE_NOMEM)
                return SQLITE_NOMEM;
            digest_value(outcome, data, data ? sqlite3_column_bytes(statement, i) : 0);
        }
    }
    return code == SQLITE_DONE ? SQLITE_OK : code;
}

static inline Outcome run_script(sqlite3 *db, const char *sql) {
    Outcome outcome = {SQLITE_OK, 0};
    while (*sql && outcome.code == SQLITE_OK) {
        sqlite3_stmt *statement = NULL;
        outcome.code = sqlite3_prepare_v2(db, sql, -1, &statement, &sql);
        if (statement)
            outcome.code = digest_rows(statement, &outcome);
        sqlite3_finalize(statement);
    }
    if (outcome.code != SQLITE_OK)
        digest_value(&outcome, sqlite3_errmsg(db), (int)strlen(sqlite3_errmsg(db)));
    return outcome;
}

static inline bool same_outcome(Outcome a, Outcome b) {
    return a.code == b.code && a.digest == b.digest;
}

#endif
