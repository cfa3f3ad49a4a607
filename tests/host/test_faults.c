/* Fails each allocation in turn, ours and SQLite's, and then each start of a thread.
 *
 * The script must give its usual outcome or the right error, the connection must then give the
 * usual outcome, and nothing may be left allocated. The linker sends our calls here.
 *
 * The argument is a file of scripts. Without one, what fails is loading the extension, and reading
 * a log too long to keep as a fixture. */
#include "host.h"
#include "scripts.h"

#include <errno.h>
#include <pthread.h>

/* THREAD is first, since its faults show whether a script starts any. */
typedef enum Fault { THREAD, OUR_MEMORY, SQLITE_MEMORY, FAULT_KINDS } Fault;

/* Sanitizers are slow. With either, a long script fails each of its first 200 calls and then ever
 * fewer. ThreadSanitizer gets only the scripts that start threads, in UTF-8. */
#if defined(__SANITIZE_THREAD__)
static const bool is_sanitized = true, is_thread_sanitized = true;
#elif defined(__SANITIZE_ADDRESS__)
static const bool is_sanitized = true, is_thread_sanitized = false;
#else
static const bool is_sanitized = false, is_thread_sanitized = false;
#endif

/* For each kind, how many calls remain up to and including the one that fails; 0 for none. */
static atomic_long countdown[FAULT_KINDS];
static atomic_long our_blocks;
static sqlite3_mem_methods sqlite_memory;

static bool is_due(Fault fault) {
    return atomic_fetch_sub(&countdown[fault], 1) == 1;
}

static void *counted(void *block) {
    our_blocks += block != NULL;
    return block;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
void __real_free(void *block);
int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

void *__wrap_malloc(size_t size) {
    return is_due(OUR_MEMORY) ? NULL : counted(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size) {
    return is_due(OUR_MEMORY) ? NULL : counted(__real_calloc(count, size));
}

void *__wrap_realloc(void *block, size_t size) {
    if (!block)
        return __wrap_malloc(size);
    return is_due(OUR_MEMORY) ? NULL : __real_realloc(block, size);
}

void __wrap_free(void *block) {
    our_blocks -= block != NULL;
    __real_free(block);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument) {
    return is_due(THREAD) ? EAGAIN : __real_pthread_create(thread, attributes, run, argument);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void *faulty_malloc(int size) {
    return is_due(SQLITE_MEMORY) ? NULL : sqlite_memory.xMalloc(size);
}

static void *faulty_realloc(void *block, int size) {
    return is_due(SQLITE_MEMORY) ? NULL : sqlite_memory.xRealloc(block, size);
}

static void install_faulty_allocator(void) {
    CHECK(sqlite3_config(SQLITE_CONFIG_GETMALLOC, &sqlite_memory) == SQLITE_OK);
    sqlite3_mem_methods faulty = sqlite_memory;
    faulty.xMalloc = faulty_malloc;
    faulty.xRealloc = faulty_realloc;
    CHECK(sqlite3_config(SQLITE_CONFIG_MALLOC, &faulty) == SQLITE_OK);
    CHECK(sqlite3_config(SQLITE_CONFIG_LOOKASIDE, 0, 0) == SQLITE_OK);
    CHECK(sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 1) == SQLITE_OK);
}

/* Whether the countdown reached its call. It is then switched off. */
static bool has_struck(Fault fault) {
    return atomic_exchange(&countdown[fault], 0) <= 0;
}

static void close_without_leaks(sqlite3 *db) {
    CHECK(sqlite3_close(db) == SQLITE_OK);
    CHECK(our_blocks == 0 && sqlite3_memory_used() == 0);
}

static bool is_right_error(sqlite3 *db, Fault fault, Outcome outcome) {
    if (fault == THREAD)
        return strstr(sqlite3_errmsg(db), "cannot start a thread");
    return outcome.code == SQLITE_NOMEM;
}

static Scripts scripts;
static long faults_struck[FAULT_KINDS];

/* The run that no fault reaches comes last, and shows that all the others did no harm. */
static void fail_each_call(sqlite3 *db, const char *sql, Outcome usual, Fault fault) {
    for (long call = 1;; call += is_sanitized ? 1 + call / 200 : 1, faults_struck[fault]++) {
        countdown[fault] = call;
        Outcome outcome = run_script(db, sql);
        bool struck = has_struck(fault);
        check((struck && is_right_error(db, fault, outcome)) || same_outcome(outcome, usual),
              sqlite3_errmsg(db), sql, (int)call);
        if (!struck)
            return;
        /* A script that has changed the connection must get to put it back. */
        if (strchr(sql, ';') != strrchr(sql, ';'))
            check(same_outcome(run_script(db, sql), usual), "it works again", sql, (int)call);
    }
}

static void fail_script(const char *encoding, const char *sql, Fault first_fault) {
    sqlite3 *db = open_connection();
    CHECK(run_script(db, encoding).code == SQLITE_OK);
    CHECK(run_script(db, scripts.setup).code == SQLITE_OK);
    Outcome usual = run_script(db, sql);
    check(usual.code == (script_fails(sql) ? SQLITE_ERROR : SQLITE_OK), sqlite3_errmsg(db), sql, 0);
    long earlier_threads = faults_struck[THREAD];
    for (Fault fault = first_fault; fault < FAULT_KINDS; fault++) {
        fail_each_call(db, sql, usual, fault);
        if (faults_struck[THREAD] == earlier_threads && is_thread_sanitized)
            break;
    }
    close_without_leaks(db);
}

/* A load that fails halfway can be tried again. */
static void fail_loading(void) {
    for (long call = 1;; call++) {
        sqlite3 *db = NULL;
        char *error = NULL;
        CHECK(sqlite3_open(":memory:", &db) == SQLITE_OK);
        countdown[SQLITE_MEMORY] = call;
        int code = sqlite3_lrubloom_init(db, &error, NULL);
        bool struck = has_struck(SQLITE_MEMORY);
        sqlite3_free(error);
        CHECK(code == SQLITE_OK || code == SQLITE_NOMEM);
        CHECK(sqlite3_lrubloom_init(db, &error, NULL) == SQLITE_OK);
        CHECK(run_script(db, "SELECT lrubloom_version(), approx_count_distinct(1) "
                             "FROM pipeline_sim('SELECT 1', 'SELECT 1', 1, 1, 1)")
                  .code == SQLITE_OK);
        close_without_leaks(db);
        if (!struck)
            return;
    }
}

/* Threads share a log only after its first 2 MiB and 1,000 lines. Long lines get there soonest. */
static void fail_reading_with_threads(void) {
    char path[] = "/tmp/lrubloom-faults-XXXXXX";
    FILE *log = fdopen(mkstemp(path), "w");
    CHECK(log != NULL);
    for (int i = 0; i < 1400; i++)
        fprintf(log, "::1 - - [01/Mar/2024:10:00:00 +0000] \"GET /%d HTTP/1.1\" 200 5 %02000d\n",
                i % 20, 0);
    CHECK(fclose(log) == 0);
    char sql[128];
    snprintf(sql, sizeof sql, "SELECT hits FROM lru_replay('file:%s', 20)", path);
    scripts.setup = "SELECT lrubloom_config('threads', 2)";
    fail_script("PRAGMA encoding = utf8", sql, THREAD);
    CHECK(remove(path) == 0 && faults_struck[THREAD] > 0);
}

static int check_is_covered(void *unused, int columns, char **values, char **names) {
    (void)unused, (void)columns, (void)names;
    bool is_covered = strstr(scripts.setup, values[0]);
    for (size_t i = 0; i < scripts.count; i++)
        is_covered |= strstr(scripts.each[i], values[0]) != NULL;
    check(is_covered, "a script uses it", values[0], 0);
    return 0;
}

static void every_function_has_a_script(void) {
    sqlite3 *db = open_connection();
    CHECK(sqlite3_exec(db,
                       "SELECT name || '(' FROM (SELECT name FROM pragma_function_list UNION "
                       "SELECT name FROM pragma_module_list) WHERE name NOT LIKE '%internal%' "
                       "AND substr(name, 1, 3) IN ('lru', 'hll', 'blo', 'tra', 'pip', 'app')",
                       check_is_covered, NULL, NULL) == SQLITE_OK);
    close_without_leaks(db);
}

int main(int argc, char **argv) {
    install_faulty_allocator();
    read_scripts(&scripts, argc > 1 ? argv[1] : ALL_SCRIPTS);
    if (argc == 1) {
        every_function_has_a_script();
        fail_loading();
        fail_reading_with_threads();
        return 0;
    }
    for (size_t i = 0; i < scripts.count; i++) {
        fail_script("PRAGMA encoding = utf8", scripts.each[i], THREAD);
        /* In a UTF-16 database, SQLite allocates whenever any text is read. */
        if (!is_thread_sanitized)
            fail_script("PRAGMA encoding = utf16", scripts.each[i], SQLITE_MEMORY);
    }
    printf("survived failing %ld of our allocations, %ld of SQLite's and %ld threads\n",
           faults_struck[OUR_MEMORY], faults_struck[SQLITE_MEMORY], faults_struck[THREAD]);
    CHECK(is_thread_sanitized || (faults_struck[OUR_MEMORY] && faults_struck[SQLITE_MEMORY]));
}
