/* Connections on several threads share no state. Most telling under ThreadSanitizer. */
#include "host.h"
#include "scripts.h"

#include <pthread.h>

enum { THREADS = 4, SCRIPTS = COUNT_OF(working_scripts) };

typedef struct Client {
    pthread_t thread;
    int number;
    Outcome outcomes[SCRIPTS];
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
    CHECK(run_script(db, setup_script).code == SQLITE_OK && run_script(db, own).code == SQLITE_OK);
    for (size_t i = 0; i < SCRIPTS; i++)
        client->outcomes[i] = run_script(db, working_scripts[i]);
    CHECK(sqlite3_close(db) == SQLITE_OK);
    return NULL;
}

int main(void) {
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
        for (size_t s = 0; s < SCRIPTS; s++)
            check(alone.outcomes[s].code == SQLITE_OK &&
                      same_outcome(alone.outcomes[s], together[i].outcomes[s]),
                  "the outcome is as when alone", working_scripts[s], i);
    }
    puts("ok");
}
