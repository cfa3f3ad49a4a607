/* The advice's parts, each on its own. tests/sql/test_advise*.py has the whole. */
#include "advice/advice.h"
#include "advice/findings/groups.h"
#include "advice/render/html.h"
#include "advice/search/search.h"
#include "text/show.h"
#include "trace/builder.h"
#include "trace/working_set.h"
#include "unit/check.h"

static bool reads(Shown shown, const char *text) {
    return strcmp(shown.text, text) == 0;
}

static json_t *parse(Job *job, const char *text) {
    return document_parse(job, "the test's JSON", bytes_of_text(text));
}

/* Keys 0 to `keys` - 1, `laps` times over, a second apart and 1,000 bytes each. */
static void make_loop(Job *job, uint32_t keys, uint32_t laps, Trace *trace) {
    TraceBuilder *builder = trace_builder_start(job, (Needs){NEED_OPTIONAL, NEED_OPTIONAL});
    for (uint32_t i = 0; i < keys * laps; i++) {
        Shown key = show_count(i % keys);
        Access access = {bytes_of_text(key.text), .size = 1000, .time = i, .cost = ABSENT};
        CHECK(trace_builder_add(builder, &access));
    }
    CHECK(trace_builder_finish(builder, trace));
}

static void a_percentage_stays_on_its_side(Job *job) {
    (void)job;
    CHECK(reads(show_percent(0.80249), "80.2%"));
    CHECK(reads(show_percent(0), "0%") && reads(show_percent(1), "100%"));
    CHECK(reads(show_percent(0.99996), "99.996%"));
    CHECK(reads(show_percent(0.000004), "0.0004%"));
    CHECK(reads(show_percent_beside(0.89996, 0.9), "89.996%"));
    CHECK(reads(show_percent_beside(0.80043, 0.8004), "80.04%"));
    CHECK(reads(show_percent_beside(0.29, 0.29), "29.0%"));
    CHECK(reads(show_target(0.900001), "90.0001%"));
    CHECK(reads(show_points(0.0321), "3.2 points"));
}

static void amounts_are_written_as_people_do(Job *job) {
    (void)job;
    CHECK(reads(show_count(0), "0") && reads(show_count(1002003), "1,002,003"));
    CHECK(reads(show_count(UINT64_MAX), "18,446,744,073,709,551,615"));
    CHECK(reads(show_bytes(999), "999 B") && reads(show_bytes(999500), "1 MB"));
    CHECK(reads(show_bytes(1234567), "1.23 MB") && reads(show_bytes(INT64_MAX), "9.22 EB"));
    CHECK(reads(show_capacity(1, false), "1 entry"));
    CHECK(reads(show_capacity(2530 << 10, true), "2.47 MiB"));
    CHECK(reads(show_capacity(1234567, true), "1.23 MB"));
    CHECK(reads(show_time(1709287202.5), "2024-03-01 10:00:02"));
    CHECK(reads(show_time(12.5), "12.5 s"));
    CHECK(reads(show_money(1234.5), "1,234.50") && reads(show_money(0.012345), "0.0123"));
}

static void a_grid_has_short_numbers(Job *job) {
    (void)job;
    Grid binary = {1 << 10, 32 << 10};
    CHECK(grid_floor(DECIMAL_GRID, 12345) == 12300 && grid_next(DECIMAL_GRID, 12345) == 12400);
    CHECK(grid_next(DECIMAL_GRID, 999) == 1000 && grid_next(DECIMAL_GRID, 1000) == 1010);
    CHECK(grid_round_from(DECIMAL_GRID, 201) == 500 && grid_round_below(DECIMAL_GRID, 200) == 100);
    CHECK(grid_next(binary, 16300 << 10) == 16 << 20 && grid_next(binary, 16 << 20) == 17 << 20);
    CHECK(grid_round_from(binary, 0) == 32 << 10 && grid_round_below(binary, 1) == 32 << 10);
    CHECK(grid_round_from(DECIMAL_GRID, CAPACITY_MAX) <= INT64_MAX);
}

static void a_question_is_read_from_text_or_numbers(Job *job) {
    Question question;
    CHECK(question_read(job, NULL, &question) && question.kind == QUESTION_TARGET);
    CHECK(question.target == 0.9 && !question.has_target && question.ttl == NO_TTL);
    CHECK(question_read(job, parse(job, "{\"target\": \"29%\", \"ttl\": \"1.5m\"}"), &question));
    CHECK(question.target == 0.29 && question.ttl == 90);
    CHECK(
        question_read(job, parse(job, "{\"memory_price\": 1, \"miss_price\": \"2\"}"), &question));
    CHECK(question_finish(&question, NULL) && question.kind == QUESTION_COST &&
          question.prices.miss == 2);
    CHECK(question_read(job, parse(job, "{\"server\": \"memcached\", \"capacity\": \"2GB\"}"),
                        &question));
    CHECK(question_finish(&question, NULL) && question.capacity.amount == 1907 << 20);
    CHECK(!question_read(job, parse(job, "{\"ttl\": \"soon\"}"), &question));
    CHECK(failed_with(job, "ttl must be"));
}

static void the_fewest_hits_make_the_rate(Job *job) {
    (void)job;
    CHECK(hits_for_rate(100, 0.29) == 29 && hits_for_rate(100, 0.07) == 7);
    CHECK(hits_for_rate(30, 0.9) == 27 && hits_for_rate(30, 0.900001) == 28);
    CHECK(hits_for_rate(10, 1e-9) == 1 && hits_for_rate(10, 1) == 10);
}

/* LRU has no hit on a loop until it holds all of it, so interpolation is no help. */
static void a_search_finds_a_cliff_in_few_replays(Job *job) {
    Trace trace;
    Workload workload;
    Found found;
    make_loop(job, 777, 3, &trace);
    CHECK(workload_open(job, &trace, 0, &workload));
    Candidate *lru = candidate_create(job, "lru", json_string("lru"), true);
    Goal goal = {1, DECIMAL_GRID, 1000000000000};
    CHECK(search_smallest(&workload, candidates_of(lru), goal, &found) && found.candidate == lru);
    CHECK(found.falls_short_at < 777000 && found.capacity >= 777000 && !found.is_exact);
    CHECK(found.capacity - found.falls_short_at <= found.capacity / 100 && lru->count < 25);

    for (goal.guess = 1000; goal.guess < 5000000; goal.guess += 388000) {
        Candidate *guided = candidate_create(job, "lru", json_string("lru"), true);
        CHECK(search_smallest(&workload, candidates_of(guided), goal, &found));
        CHECK(found.falls_short_at < 777000 && found.capacity >= 777000);
        CHECK(found.capacity - found.falls_short_at <= found.capacity / 100);
    }
    goal.guess = 0;

    size_t replays = lru->count;
    CHECK(search_smallest(&workload, candidates_of(lru), goal, &found) && lru->count == replays);
    goal.limit = 776000;
    CHECK(search_smallest(&workload, candidates_of(lru), goal, &found) && !found.candidate);

    lru = candidate_create(job, "lru", json_string("lru"), false);
    CHECK(search_smallest(&workload, candidates_of(lru), goal, &found));
    CHECK(found.capacity == 777 && found.falls_short_at == 776 && found.is_exact);
}

static void a_ttl_bounds_the_working_set(Job *job) {
    Trace trace;
    WorkingSet set;
    make_loop(job, 100, 1, &trace);
    CHECK(working_set_measure(job, &trace, INFINITY, false, &set));
    CHECK(set.most_early == 90 && set.last == 100 && set.most == 100);
    CHECK(working_set_measure(job, &trace, 7, false, &set));
    CHECK(set.most_early == 7 && set.last == 7 && set.most == 7);
}

static void keys_are_grouped_by_their_first_part(Job *job) {
    (void)job;
    static const struct {
        const char *key, *group;
        size_t shared;
    } cases[] = {
        {"/img/a/b.png", "/img/"},
        {"/search?q=a/b", "/search?"},
        {"/index.html", "/"},
        {"shop.example/api/1", "shop.example/api/"},
        {"https://shop.example/api/1", "https://shop.example/api/"},
        {"/api/v1/users/7", "/api/v1/users/", 8},
        {"user:7:name", "user:"},
        {"3:user:7", "3:user:"},
        {"app:user:7", "app:user:", 4},
        {"key:123", "key:", 4},
        {"page_about", "page_"},
        {"12345", ""},
        {"", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check(bytes_equal(key_group(bytes_of_text(cases[i].key), cases[i].shared),
                          bytes_of_text(cases[i].group)),
              cases[i].key, __FILE__, __LINE__);
}

static void text_stays_text_on_the_page(Job *job) {
    Buffer html = {.job = job};
    html_text(&html, "<a b=\"c\">&\033[2J");
    CHECK(strcmp(buffer_text(&html), "&lt;a b=&quot;c&quot;&gt;&amp;\\x1b[2J") == 0);
}

int main(void) {
    RUN(a_percentage_stays_on_its_side);
    RUN(amounts_are_written_as_people_do);
    RUN(a_grid_has_short_numbers);
    RUN(a_question_is_read_from_text_or_numbers);
    RUN(the_fewest_hits_make_the_rate);
    RUN(a_search_finds_a_cliff_in_few_replays);
    RUN(a_ttl_bounds_the_working_set);
    RUN(keys_are_grouped_by_their_first_part);
    RUN(text_stays_text_on_the_page);
    return 0;
}
