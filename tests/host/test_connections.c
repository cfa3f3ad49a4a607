/* Connections on several threads share no state. Most telling under ThreadSanitizer. */
#include "host.h"
#include "scripts.h"

#include <pthread.h>

enum { THREADS = 4 };

static Scripts scripts;

typedef struct Client {
    pthread_t thread;
    int number;
    Outcome outcomes[SCRIPTS_MAX];
} Client;

/* The same names everywhere, with contents and a setting that differ by client. */
static void *run_client(void *argument) {
    Client *client = argument;
    sqlite3 *db = open_connection();
    char own[200];
    snprintf(own, sizeof own,
             "UPDATE t SET key = key || '-%d' WHERE rowid %% 3 = 0;"
             "SELECT lrubloom_config('threads', %d)",
             client->number, client->number);
    CHECK(run_script(db, scripts.setup).code == SQLITE_OK && run_script(db, own).code == SQLITE_OK);
    for (size_t i = 0; i < scripts.count; i++)
        client->outcomes[i] = run_script(db, scripts.each[i]);
    CHECK(sqlite3_close(db) == SQLITE_OK);
    return NULL;
}

int main(void) {
    read_scripts(&scripts, ALL_SCRIPTS);
    Client together[THREADS];
    for (int i = 0; i < THREADS; i++) {
        together[i].number = i + 1;
        CHECK(pthread_create(&together[i].thread, NULL, run_client, &together[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(together[i].thread, NULL) == 0);
    for (int i = 0; i < THREADS; i++) {
        Client alone = {.number = i + 1};
        run_client(&alone);
        for (size_t s = 0; s < scripts.count; s++)
            check((alone.outcomes[s].code != SQLITE_OK) == script_fails(scripts.each[s]) &&
                      same_outcome(alone.outcomes[s], together[i].outcomes[s]),
                  "the outcome is as when alone", scripts.each[s], i);
    }
    puts("ok");
}
