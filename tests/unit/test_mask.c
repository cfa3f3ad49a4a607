/* What masking keeps. tests/sql/test_advise_secrets.py searches whole reports for what it hides. */
#include "text/mask.h"
#include "unit/check.h"

static void check_key(const char *key, bool show_whole, const char *expected) {
    Masked masked = mask_key(bytes_of_text(key), show_whole);
    check(bytes_equal(masked_bytes(&masked), bytes_of_text(expected)), key, __FILE__, __LINE__);
}

static void a_family_can_still_be_recognised(Job *job) {
    (void)job;
    static const char *const cases[][2] = {
        {"", ""},
        {"/index.html", "/index.html"},
        {"shop.example/api/v2/getUserProfile", "shop.example/api/v2/getUserProfile"},
        {"/fonts/INTER.woff2", "/fonts/INTER.woff2"},
        {"/product/*", "/product/*"},
        {"/product/4711/reviews", "/product/*/reviews"},
        {"/static/app.3f9a8b7c.js", "/static/app.*.js"},
        {"/img/cat-4711-large.png", "/img/cat-*.png"},
        {"item42", "item*"},
        {"session:hunter", "session:*"},
        {"cart:550e8400-face-41d4-a716-446655440000:total", "cart:*:total"},
        {"rate:192.0.2.7:count", "rate:*:count"},
        {"rate:2001:db8::ff00:abcd:count", "rate:*:count"},
        {"to:alice@example.com:unread", "to:*:unread"},
        {"https://bob:pa$$word@host.example/a", "https://*@host.example/a"},
        {"/search?q=red shoes&page=two&bare", "/search?q=*&page=*&*"},
        {"/cart;jsessionid=plain;v=two", "/cart;jsessionid=*;v=*"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        check_key(cases[i][0], false, cases[i][1]);
        check_key(cases[i][0], true, cases[i][0]);
    }
}

static void a_line_keeps_its_layout(Job *job) {
    (void)job;
    static const char *const cases[][2] = {
        {"192.0.2.7 - al [10/Oct/2000:13:55:36 -0700] \"GET /a?b=c HTTP\" 200 2326",
         "'* - * [10/Oct/2000:13:55:36 -0700] \"GET /a?b=* HTTP\" 200 2326'"},
        {"{\"at\":\"2024-03-01T10:00:00Z\",\"password\":\"abc\"}",
         "'{\"at\":\"2024-03-01T10:00:00Z\",\"password\":\"*\"}'"},
        {"1700000000.25,key,size,555-123-4567", "'1700000000.25,key,size,*'"},
        {"auth=\"two words\" Bearer plain", "'auth=\"*\" Bearer *'"},
        {"12kb", "'12kb'"},
        {"-1234567", "'-1234567'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check(strcmp(mask_quote_line(bytes_of_text(cases[i][0])).text, cases[i][1]) == 0,
              cases[i][0], __FILE__, __LINE__);
}

static void a_redis_value_is_cut_off_even_from_a_whole_key(Job *job) {
    (void)job;
    check_key("x 1.5 [0 lua] \"SET\" \"k\" \"v\"", true, "x 1.5 [0 lua] \"SET\"...");
    check_key("[0 [::1]:80] hset k f v", true, "[0 [::1]:80] hset...");
    check_key("{\"m\":\"\\\"JSON.SET\\\" \\\"k\\\" \\\"v\\\"\"}", true,
              "{\"m\":\"\\\"JSON.SET\\\"...");
    check_key("\"\"\"SET\"\" \"\"k\"\" \"\"v\"\"\"", true, "\"\"\"SET\"\"...");
    check_key("SETEX k 10 v", true, "SETEX...");
}

static void a_long_key_is_cut(Job *job) {
    (void)job;
    uint8_t slashes[2 * MASKED_SIZE_MAX];
    memset(slashes, '/', sizeof slashes);
    for (int show_whole = 0; show_whole < 2; show_whole++) {
        Masked masked = mask_key((Bytes){slashes, sizeof slashes}, show_whole);
        CHECK(masked.size == MASKED_SIZE_MAX + 3 && masked.data[MASKED_SIZE_MAX] == '.');
    }
}

int main(void) {
    RUN(a_family_can_still_be_recognised);
    RUN(a_line_keeps_its_layout);
    RUN(a_redis_value_is_cut_off_even_from_a_whole_key);
    RUN(a_long_key_is_cut);
    return 0;
}
