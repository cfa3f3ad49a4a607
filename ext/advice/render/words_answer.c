#include "advice/render/words.h"

const Cause causes[CAUSES] = {
    {"first", "First read of the key", "first reads"},
    {"evicted", "Evicted", "evicted"},
    {"expired", "Expired", "expired"},
    {"deleted", "Deleted", "deleted"},
    {"refused", "Too large or not admitted", "not admitted"},
    {"pass", "Uncacheable", "uncacheable"},
};

static View question_of(View advice) {
    return view_object(advice, "question");
}

static bool is_asked(View advice, const char *kind) {
    return view_says(question_of(advice), "kind", kind);
}

static Shown target_of(View advice) {
    return show_target(view_rate(advice, "target_hit_rate"));
}

/* A hit rate, never rounded to the other side of the target. */
static Shown hit_rate_of(View advice, View view, const char *name) {
    return show_percent_beside(view_rate(view, name), view_rate(advice, "target_hit_rate"));
}

Shown interval_of(View advice, View view) {
    return is_sampled(advice) ? show_interval(view_rate(view, "hit_rate_error")) : (Shown){""};
}

Shown capacity_of(View advice, View view) {
    return show_capacity(view_count(view, "capacity"),
                         view_says(question_of(advice), "unit", "bytes"));
}

static const char *server_title(View advice) {
    View question = question_of(advice);
    if (view_says(question, "server", "redis"))
        return "Redis";
    return view_says(question, "server", "valkey") ? "Valkey" : view_text(question, "server");
}

void say_causes(View shares, Buffer *text) {
    double unsaid[CAUSES];
    size_t count = 0;
    for (size_t i = 0; i < CAUSES; i++) {
        unsaid[i] = view_rate(shares, causes[i].name);
        count += unsaid[i] > 0;
    }
    for (size_t said = 0; said < count; said++) {
        size_t largest = 0;
        for (size_t i = 1; i < CAUSES; i++)
            largest = unsaid[i] > unsaid[largest] ? i : largest;
        buffer_printf(text, "%s%s %s", said > 0 ? ", " : "", show_percent(unsaid[largest]).text,
                      causes[largest].kind);
        unsaid[largest] = 0;
    }
}

static void say_limit(View advice, View shortfall, Buffer *text) {
    if (view_says(shortfall, "limit", "log")) {
        buffer_printf(next_sentence(text),
                      "That is a limit of this log, which starts from an empty cache. A longer one "
                      "may %s %s; its own second half has %s.",
                      view_rate(advice, "target_hit_rate") < 1 ? "reach" : "come near",
                      target_of(advice).text, hit_rate_of(advice, shortfall, "warm_hit_rate").text);
        return;
    }
    bool has_expiry = view_rate(view_object(shortfall, "share_by_cause"), "expired") > 0;
    buffer_printf(next_sentence(text),
                  "That is a limit of the workload%s, not of the log's empty start: a cache that "
                  "began warm would reach %s at most.",
                  has_expiry ? " and the TTL" : "",
                  hit_rate_of(advice, shortfall, "running_hit_rate").text);
}

void say_shortfall(View advice, Buffer *text) {
    bool has_target = is_asked(advice, "target") || view_flag(question_of(advice), "has_target");
    if (!has_target || !view_has(advice, "shortfall") || !view_has(advice, "misses"))
        return;
    View shortfall = view_object(advice, "shortfall");
    buffer_printf(
        next_sentence(text), "%s size reaches %s on this log: room for every key gives %s%s.",
        is_sampled(advice) ? "By the sample, no" : "No", target_of(advice).text,
        hit_rate_of(advice, shortfall, "hit_rate").text, interval_of(advice, shortfall).text);
    buffer_append_text(next_sentence(text), "The rest is ");
    say_causes(view_object(shortfall, "share_by_cause"), text);
    buffer_append_byte(text, '.');
    say_limit(advice, shortfall, text);
}

static void say_no_cache(View advice, Buffer *text) {
    buffer_append_text(next_sentence(text), view_has(advice, "cost")
                                                ? "At these prices no cache was found to pay."
                                                : "No cache has a single hit on this log.");
}

void say_answer(View advice, Buffer *text) {
    View answer;
    if (!advice_answer(advice, &answer)) {
        say_no_cache(advice, text);
        return;
    }
    next_sentence(text);
    if (!view_has(advice, "recommendation"))
        buffer_append_text(text, "For nearly every possible hit,");
    else if (is_asked(advice, "capacity"))
        buffer_append_text(text, "At the size you gave,");
    else if (is_asked(advice, "target"))
        buffer_printf(text, "For a hit rate of %s,", target_of(advice).text);
    else if (view_flag(question_of(advice), "has_target"))
        buffer_printf(text, "For %s or more at the lowest cost found,", target_of(advice).text);
    else
        buffer_append_text(text, "For the lowest cost found,");
    bool has_server = view_has(question_of(advice), "server");
    buffer_printf(text, " run %s with %s",
                  has_server ? server_title(advice) : view_text(answer, "choice"),
                  capacity_of(advice, answer).text);
    if (view_has(advice, "ttl_seconds"))
        buffer_printf(text, " and a TTL of %s",
                      duration_format(view_real(advice, "ttl_seconds")).text);
    buffer_append_byte(text, '.');
}

void say_expectation(View advice, Buffer *text) {
    View answer;
    if (!advice_answer(advice, &answer))
        return;
    uint64_t warmup = view_count(question_of(advice), "warmup");
    buffer_printf(next_sentence(text), "Expect %s%s ", hit_rate_of(advice, answer, "hit_rate").text,
                  interval_of(advice, answer).text);
    if (warmup > 0)
        buffer_printf(text, "after a warm-up of %s", show_counted(warmup, "read", "reads").text);
    else
        buffer_append_text(text, "over the log");
    bool has_bytes = view_has(answer, "byte_hit_rate");
    buffer_printf(text, "%s %s%s once warm", has_bytes ? "," : " and", about(advice),
                  hit_rate_of(advice, answer, "warm_hit_rate").text);
    if (has_bytes)
        buffer_printf(text, ", and %s%s of the bytes", about(advice),
                      show_percent(view_rate(answer, "byte_hit_rate")).text);
    buffer_append_byte(text, '.');
    if (is_asked(advice, "capacity") && view_flag(question_of(advice), "has_target"))
        buffer_printf(next_sentence(text), "That %s%s the target of %s.",
                      is_sampled(advice) ? "estimate " : "",
                      view_rate(answer, "hit_rate") >= view_rate(advice, "target_hit_rate")
                          ? "meets"
                          : "falls short of",
                      target_of(advice).text);
}

static void say_safe_capacity(View advice, View answer, Buffer *text) {
    if (view_has(answer, "safe_capacity") &&
        view_count(answer, "safe_capacity") > view_count(answer, "capacity"))
        buffer_printf(
            next_sentence(text), "To reach %s even at the interval's low end, use %s.",
            target_of(advice).text,
            show_capacity(view_count(answer, "safe_capacity"), view_says(answer, "unit", "bytes"))
                .text);
}

static void suggest_server(View advice, Buffer *text) {
    View reading = view_object(advice, "reading");
    if (view_says(question_of(advice), "unit", "bytes"))
        buffer_append_text(next_sentence(text),
                           "The size counts the objects alone; a real server needs more.");
    if (!view_has(reading, "likely_server"))
        return;
    bool lacks_ttl =
        view_says(reading, "likely_server", "nginx") && !view_has(advice, "ttl_seconds");
    buffer_printf(next_sentence(text), "For a server's own settings, add --server %s%s.",
                  view_text(reading, "likely_server"), lacks_ttl ? " and a --ttl" : "");
}

static void say_peak(View advice, View answer, Buffer *text) {
    uint64_t capacity = view_count(answer, "capacity");
    uint64_t peak = view_count(answer, "peak_bytes");
    if (peak <= capacity + capacity / 10)
        return;
    NumberText room = size_format(peak, 1024);
    if (view_says(question_of(advice), "server", "nginx"))
        buffer_printf(next_sentence(text),
                      "The disk peaks at %s, as nginx trims it only now and then.", room.text);
    else
        buffer_printf(next_sentence(text), "%s goes past that size: its memory peaks at %s.",
                      server_title(advice), room.text);
}

static void explain_no_hits(View advice, Buffer *text) {
    if (view_has(advice, "cost"))
        return;
    View shares = view_object(view_object(advice, "shortfall"), "share_by_cause");
    if (view_rate(shares, "first") == 1) {
        buffer_append_text(next_sentence(text), "Every read is its key's first.");
        return;
    }
    buffer_append_text(next_sentence(text), "Even with room for every key, each read misses: ");
    say_causes(shares, text);
    buffer_append_byte(text, '.');
}

static void explain_settings(View advice, View answer, Buffer *text) {
    if (view_says(question_of(advice), "server", "nginx"))
        buffer_append_text(
            next_sentence(text),
            "Put these in the http block, and \"proxy_cache cache;\" in a location.");
    else if (view_has(advice, "ttl_seconds"))
        buffer_append_text(next_sentence(text), "The TTL is for your application to set.");
    if (view_has(view_object(answer, "cache"), "max_object"))
        buffer_append_text(next_sentence(text), "Without -I it would refuse the larger objects.");
    say_peak(advice, answer, text);
}

void say_usage(View advice, Buffer *text) {
    View answer;
    if (!advice_answer(advice, &answer)) {
        explain_no_hits(advice, text);
        return;
    }
    if (view_has(question_of(advice), "server"))
        explain_settings(advice, answer, text);
    else
        suggest_server(advice, text);
    say_safe_capacity(advice, answer, text);
}

void say_cost(View advice, Buffer *text) {
    if (!view_has(advice, "cost"))
        return;
    View cost = view_object(advice, "cost");
    bool is_advised = view_has(advice, "recommendation") || view_has(advice, "fallback");
    buffer_printf(
        next_sentence(text), "%s costs %s a month: %s for room and %s for misses.",
        is_advised ? "It" : "The cheapest cache found", show_money(view_real(cost, "total")).text,
        show_money(view_real(cost, "room")).text, show_money(view_real(cost, "misses")).text);
    buffer_printf(next_sentence(text), "With no cache, this log's traffic costs %s a month.",
                  show_money(view_real(cost, "without_cache")).text);
}

static void say_baseline(View advice, View answer, Buffer *text) {
    View baseline = view_object(advice, "baseline");
    buffer_printf(next_sentence(text), "%s does better than %s, which ",
                  view_text(answer, "choice"), view_text(baseline, "choice"));
    if (is_asked(advice, "capacity"))
        buffer_printf(text, "would hit %s.", hit_rate_of(advice, baseline, "hit_rate").text);
    else if (is_asked(advice, "cost"))
        buffer_printf(text, "would cost %s.", show_money(view_real(baseline, "cost")).text);
    else
        buffer_printf(text, "would need %s.", capacity_of(advice, baseline).text);
}

/* Of an ideal cache that has not been chosen among the policies. */
static void say_overall(View advice, Buffer *text) {
    bool in_bytes = view_says(question_of(advice), "unit", "bytes");
    View ideal = view_object(advice, in_bytes ? "bytes" : "entries");
    if (!view_has(ideal, "best_gain")) {
        buffer_append_text(next_sentence(text),
                           "Over the sizes tried, no policy does better than tie with lru.");
        return;
    }
    View gain = view_object(ideal, "best_gain");
    buffer_printf(next_sentence(text), "Over the sizes tried, %s has the most hits.",
                  view_text(ideal, "best_policy"));
    buffer_printf(next_sentence(text), "It gains most at %s, with %s fewer misses than lru.",
                  capacity_of(advice, gain).text,
                  show_percent(view_rate(gain, "share_saved")).text);
}

/* No rival is tried where the first choice meets the target in the least room there is. */
static void say_tie(View advice, View answer, View choices, Buffer *text) {
    if (!is_asked(advice, "target") || view_has(answer, "falls_short_at"))
        buffer_printf(next_sentence(text), "%s was tried too, and %s.",
                      list_size(choices) == 2 ? list_text(choices, 1) : "Each other policy",
                      is_sampled(advice) ? "shows no clear gain" : "is at best a tie");
}

void say_policy(View advice, Buffer *text) {
    View answer;
    View choices = view_list(advice, "choices");
    if (!advice_answer(advice, &answer) || list_size(choices) < 2)
        return;
    if (view_has(advice, "baseline"))
        say_baseline(advice, answer, text);
    else if (view_has(advice, "recommendation"))
        say_tie(advice, answer, choices, text);
    else if (!view_has(question_of(advice), "server"))
        say_overall(advice, text);
}

void say_observed(View advice, Buffer *text) {
    if (!view_has(advice, "observed"))
        return;
    View observed = view_object(advice, "observed");
    buffer_printf(next_sentence(text), "The log says that the server hit %s of %s",
                  hit_rate_of(advice, observed, "hit_rate").text,
                  show_counted(view_count(observed, "reads"), "read", "reads").text);
    View answer;
    if (advice_answer(advice, &answer))
        buffer_printf(text, ", against %s here", hit_rate_of(advice, answer, "hit_rate").text);
    buffer_append_byte(text, '.');
}
