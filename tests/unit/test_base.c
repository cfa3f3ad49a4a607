/* Jobs, their memory and their threads; numbers; quoting. */
#include "check.h"

#include "base/memory.h"
#include "os/thread.h"
#include "text/number.h"

static void the_budget_is_charged_and_refunded(Job *job) {
    job->host->memory = 1000;
    for (int i = 0; i < 5; i++)
        memory_free(job, memory_resize(job, memory_allocate(job, 100, 1), 900, 1));
    CHECK(job_ok(job) && job->memory_used == 0);
    char *kept = memory_allocate(job, 600, 1);
    kept[599] = 'x';
    CHECK(!memory_resize(job, kept, 1001, 1) && kept[599] == 'x');
    CHECK(failed_with(job, "lrubloom_config('memory'"));
}

static void a_size_that_overflows_is_refused(Job *job) {
    job->host->memory = UINT64_MAX;
    CHECK(!memory_allocate(job, (uint64_t)1 << 61, 8) && failed_with(job, "budget"));
}

static void count_closing(void *resource) {
    ++**(int **)resource;
}

static void a_resource_is_closed_once(Job *job) {
    int closings = 0;
    int **early = memory_allocate_resource(job, sizeof *early, count_closing);
    int **late = memory_allocate_resource(job, sizeof *late, count_closing);
    *early = *late = &closings;
    memory_free(job, early);
    CHECK(closings == 1);
    job_end(job);
    job_end(job);
    CHECK(closings == 2);
}

static bool mark_task(Job *job, void *marks, size_t index) {
    ((int *)marks)[index]++;
    return memory_allocate(job, 50000, 1);
}

static void each_task_runs_once_and_returns_its_memory(Job *job) {
    int marks[100] = {0};
    *job->host = (Host){.threads = 4, .memory = 250000};
    CHECK(run_in_parallel(job, mark_task, marks, COUNT_OF(marks)) && job->memory_used == 0);
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        CHECK(marks[i] == 1);
}

/* Task `*failing` fails, and the others run until they are stopped. */
static bool endless_task(Job *job, void *failing, size_t index) {
    if (index == *(size_t *)failing)
        return job_fail(job, "task %zu broke", index);
    while (job_advance(job, 1))
        continue;
    return false;
}

static void one_failure_stops_every_thread_and_is_the_one_reported(Job *job) {
    size_t failing = 3;
    job->host->threads = 4;
    CHECK(!run_in_parallel(job, endless_task, &failing, 9) && failed_with(job, "task 3 broke"));
}

static Status always(Host *host) {
    (void)host;
    return STATUS_INTERRUPTED;
}

static void an_interruption_stops_every_thread(Job *job) {
    size_t failing = 99;
    *job->host = (Host){.threads = 3, .memory = 1 << 20, .poll = always};
    CHECK(!run_in_parallel(job, endless_task, &failing, 3) && job->status == STATUS_INTERRUPTED);
}

static bool reads_as(const char *text, double real, bool is_whole) {
    Number number;
    return number_parse(bytes_of_text(text), &number) && number.real == real &&
           number.is_whole == is_whole;
}

static void numbers_are_read_as_the_compiler_reads_them(Job *job) {
    (void)job;
    CHECK(reads_as(" +007 ", 7, true) && reads_as("-1.50e1", -15, true));
    CHECK(reads_as(".1", .1, false) && reads_as("5.", 5, true) && reads_as("0e999", 0, true));
    CHECK(reads_as("1703500000.123456789", 1703500000.123456789, false));
    CHECK(reads_as("9223372036854775808", 0x1p63, false) && reads_as("1E-999", 0, true));
    Number number;
    CHECK(number_parse(bytes_of_text("9223372036854775807"), &number));
    CHECK(number.integer == INT64_MAX);
    const char *const bad[] = {"", ".", "-", "1e", "1 2", "1,5", "0x10", "nan", "inf", "1e999"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        CHECK(!number_parse(bytes_of_text(bad[i]), &number));
}

static void varints_round_trip_and_refuse_overflow(Job *job) {
    (void)job;
    uint8_t code[VARINT_SIZE_MAX];
    uint64_t value;
    Bytes rest = {code, store_varint(code, 300)};
    CHECK(rest.size == 2 && code[0] == 0xac && code[1] == 0x02);
    rest.size = store_varint(code, UINT64_MAX);
    CHECK(take_varint(&rest, &value) && value == UINT64_MAX && rest.size == 0);
    code[VARINT_SIZE_MAX - 1] = 2;
    CHECK(!take_varint(&(Bytes){code, sizeof code}, &value));
    CHECK(!take_varint(&(Bytes){code, 3}, &value));
}

static bool quotes_as(const char *text, const char *quoted) {
    return strcmp(bytes_quote(bytes_of_text(text)).text, quoted) == 0;
}

static void quoted_text_is_short_and_valid_utf8(Job *job) {
    (void)job;
    CHECK(quotes_as("é日🙂", "'é日🙂'") && quotes_as("\n\033", "'\\x0a\\x1b'"));
    CHECK(quotes_as("\xe6\x97", "'\\xe6\\x97'") && quotes_as("\xc3(", "'\\xc3('"));
    CHECK(quotes_as("\xed\xa0\x80", "'\\xed\\xa0\\x80'") && quotes_as("\xc0\x80", "'\\xc0\\x80'"));
    uint8_t zeros[500] = {0};
    CHECK(strstr(bytes_quote((Bytes){zeros, sizeof zeros}).text, "\\x00...'"));
}

int main(void) {
    RUN(the_budget_is_charged_and_refunded);
    RUN(a_size_that_overflows_is_refused);
    RUN(a_resource_is_closed_once);
    RUN(each_task_runs_once_and_returns_its_memory);
    RUN(one_failure_stops_every_thread_and_is_the_one_reported);
    RUN(an_interruption_stops_every_thread);
    RUN(numbers_are_read_as_the_compiler_reads_them);
    RUN(varints_round_trip_and_refuse_overflow);
    RUN(quoted_text_is_short_and_valid_utf8);
}
