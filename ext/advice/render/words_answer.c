#include "advice/render/words.h"

const Cause causes[CAUSES] = {
    {"first", "First read of the key", "first reads"},
    {"evicted", "Evicted", "evicted"},
    {"expired", "Expired", "expired"},
    {"deleted", "Deleted", "deleted"},
    {"refused", "Too large or not admitted", "not admitted"},
    {"pass", "Uncacheable", "uncacheable"},
};

static Part question_of(Part advice) {
    return part_object(advice, "question");
}

static bool is_asked(Part advice, const char *kind) {
    return part_says(question_of(advice), "kind", kind);
}

static Figure target_of(Part advice) {
    return figure_target(part_rate(advice, "target_hit_rate"));
}

/* A hit rate, never rounded to the other side of the target. */
static Figure hit_rate_of(Part advice, Part part, const char *name) {
    return figure_percent_beside(part_rate(part, name), part_rate(advice, "target_hit_rate"));
}

Figure interval_of(Part advice, Part part) {
    return is_sampled(advice) ? figure_interval(part_rate(part, "hit_rate_error")) : (Figure){""};
}

Figure capacity_of(Part advice, Part part) {
    return figure_capacity(part_count(part, "capacity"),
                           part_says(question_of(advice), "unit", "bytes"));
}

static const char *server_title(Part advice) {
    Part question = question_of(advice);
    if (part_says(question, "server", "redis"))
        return "Redis";
    return part_says(question, "server", "valkey") ? "Valkey" : part_text(question, "server");
}

void say_causes(Part shares, Buffer *text) {
    double unsaid[CAUSES];
    size_t count = 0;
    for (size_t i = 0; i < CAUSES; i++) {
        unsaid[i] = part_rate(shares, causes[i].name);
        count += unsaid[i] > 0;
    }
    for (size_t said = 0; said < count; said++) {
        size_t largest = 0;
        for (size_t i = 1; i < CAUSES; i++)
            largest = unsaid[i] > unsaid[largest] ? i : largest;
        buffer_printf(text, "%s%s %s", said > 0 ? ", " : "", figure_percent(unsaid[largest]).text,
                      causes[largest].kind);
        unsaid[largest] = 0;
    }
}

static void say_limit(Part advice, Part shortfall, Buffer *text) {
    if (part_says(shortfall, "limit", "log")) {
        buffer_printf(next_sentence(text),
                      "That is a limit of this log, which starts from an empty cache. A longer one "
                      "may %s %s; its own second half has %s.",
                      part_rate(advice, "target_hit_rate") < 1 ? "reach" : "come near",
                      target_of(advice).text, hit_rate_of(advice, shortfall, "warm_hit_rate").text);
        return;
    }
    bool has_expiry = part_rate(part_object(shortfall, "share_by_cause"), "expired") > 0;
    buffer_printf(next_sentence(text),
                  "That is a limit of the workload%s, not of the log's empty start: a cache that "
                  "began warm would reach %s at most.",
                  has_expiry ? " and the TTL" : "",
                  hit_rate_of(advice, shortfall, "running_hit_rate").text);
}

void say_shortfall(Part advice, Buffer *text) {
    bool has_target = is_asked(advice, "target") || part_flag(question_of(advice), "has_target");
    if (!has_target || !part_has(advice, "shortfall") || !part_has(advice, "misses"))
        return;
    Part shortfall = part_object(advice, "shortfall");
    buffer_printf(
        next_sentence(text), "%s size reaches %s on this log: room for every key gives %s%s.",
        is_sampled(advice) ? "By the sample, no" : "No", target_of(advice).text,
        hit_rate_of(advice, shortfall, "hit_rate").text, interval_of(advice, shortfall).text);
    buffer_append_text(next_sentence(text), "The rest is ");
    say_causes(part_object(shortfall, "share_by_cause"), text);
    buffer_append_byte(text, '.');
    say_limit(advice, shortfall, text);
}

static void say_no_cache(Part advice, Buffer *text) {
    buffer_append_text(next_sentence(text), part_has(advice, "cost")
                                                ? "At these prices no cache was found to pay."
                                                : "No cache has a single hit on this log.");
}

void say_answer(Part advice, Buffer *text) {
    Part answer;
    if (!advice_answer(advice, &answer)) {
        say_no_cache(advice, text);
        return;
    }
    next_sentence(text);
    if (!part_has(advice, "recommendation"))
        buffer_append_text(text, "For nearly every possible hit,");
    else if (is_asked(advice, "capacity"))
        buffer_append_text(text, "At the size you gave,");
    else if (is_asked(advice, "target"))
        buffer_printf(text, "For a hit rate of %s,", target_of(advice).text);
    else if (part_flag(question_of(advice), "has_target"))
        buffer_printf(text, "For %s or more at the lowest cost found,", target_of(advice).text);
    else
        buffer_append_text(text, "For the lowest cost found,");
    bool has_server = part_has(question_of(advice), "server");
    buffer_printf(text, " run %s with %s",
                  has_server ? server_title(advice) : part_text(answer, "choice"),
                  capacity_of(advice, answer).text);
    if (part_has(advice, "ttl_seconds"))
        buffer_printf(text, " and a TTL of %s",
                      figure_duration(part_real(advice, "ttl_seconds")).text);
    buffer_append_byte(text, '.');
}

void say_expectation(Part advice, Buffer *text) {
    Part answer;
    if (!advice_answer(advice, &answer))
        return;
    uint64_t warmup = part_count(question_of(advice), "warmup");
    buffer_printf(next_sentence(text), "Expect %s%s ", hit_rate_of(advice, answer, "hit_rate").text,
                  interval_of(advice, answer).text);
    if (warmup > 0)
        buffer_printf(text, "after a warm-up of %s", figure_counted(warmup, "read", "reads").text);
    else
        buffer_append_text(text, "over the log");
    bool has_bytes = part_has(answer, "byte_hit_rate");
    buffer_printf(text, "%s %s%s once warm", has_bytes ? "," : " and", about(advice),
                  hit_rate_of(advice, answer, "warm_hit_rate").text);
    if (has_bytes)
        buffer_printf(text, ", and %s%s of the bytes", about(advice),
                      figure_percent(part_rate(answer, "byte_hit_rate")).text);
    buffer_append_byte(text, '.');
    if (is_asked(advice, "capacity") && part_flag(question_of(advice), "has_target"))
        buffer_printf(next_sentence(text), "That %s%s the target of %s.",
                      is_sampled(advice) ? "estimate " : "",
                      part_rate(answer, "hit_rate") >= part_rate(advice, "target_hit_rate")
                          ? "meets"
                          : "falls short of",
                      target_of(advice).text);
}

static void say_safe_capacity(Part advice, Part answer, Buffer *text) {
    if (part_has(answer, "safe_capacity") &&
        part_count(answer, "safe_capacity") > part_count(answer, "capacity"))
        buffer_printf(
            next_sentence(text), "To reach %s even at the interval's low end, use %s.",
            target_of(advice).text,
            figure_capacity(part_count(answer, "safe_capacity"), part_says(answer, "unit", "bytes"))
                .text);
}

static void suggest_server(Part advice, Buffer *text) {
    Part reading = part_object(advice, "reading");
    if (part_says(question_of(advice), "unit", "bytes"))
        buffer_append_text(next_sentence(text),
                           "The size counts the objects alone; a real server needs more.");
    if (!part_has(reading, "likely_server"))
        return;
    bool lacks_ttl =
        part_says(reading, "likely_server", "nginx") && !part_has(advice, "ttl_seconds");
    buffer_printf(next_sentence(text), "For a server's own settings, add --server %s%s.",
                  part_text(reading, "likely_server"), lacks_ttl ? " and a --ttl" : "");
}

static void say_peak(Part advice, Part answer, Buffer *text) {
    uint64_t capacity = part_count(answer, "capacity");
    uint64_t peak = part_count(answer, "peak_bytes");
    if (peak <= capacity + capacity / 10)
        return;
    Figure room = figure_binary_bytes(peak);
    if (part_says(question_of(advice), "server", "nginx"))
        buffer_printf(next_sentence(text),
                      "The disk peaks at %s, as nginx trims it only now and then.", room.text);
    else
        buffer_printf(next_sentence(text), "%s goes past that size: its memory peaks at %s.",
                      server_title(advice), room.text);
}

static void explain_no_hits(Part advice, Buffer *text) {
    if (part_has(advice, "cost"))
        return;
    Part shares = part_object(part_object(advice, "shortfall"), "share_by_cause");
    if (part_rate(shares, "first") == 1) {
        buffer_append_text(next_sentence(text), "Every read is its key's first.");
        return;
    }
    buffer_append_text(next_sentence(text), "Even with room for every key, each read misses: ");
    say_causes(shares, text);
    buffer_append_byte(text, '.');
}

static void explain_settings(Part advice, Part answer, Buffer *text) {
    if (part_says(question_of(advice), "server", "nginx"))
        buffer_append_text(
            next_sentence(text),
            "Put these in the http block, and \"proxy_cache cache;\" in a location.");
    else if (part_has(advice, "ttl_seconds"))
        buffer_append_text(next_sentence(text), "The TTL is for your application to set.");
    if (part_has(part_object(answer, "cache"), "max_object"))
        buffer_append_text(next_sentence(text), "Without -I it would refuse the larger objects.");
    say_peak(advice, answer, text);
}

void say_usage(Part advice, Buffer *text) {
    Part answer;
    if (!advice_answer(advice, &answer)) {
        explain_no_hits(advice, text);
        return;
    }
    if (part_has(question_of(advice), "server"))
        explain_settings(advice, answer, text);
    else
        suggest_server(advice, text);
    say_safe_capacity(advice, answer, text);
}

void say_cost(Part advice, Buffer *text) {
    if (!part_has(advice, "cost"))
        return;
    Part cost = part_object(advice, "cost");
    bool is_advised = part_has(advice, "recommendation") || part_has(advice, "fallback");
    buffer_printf(
        next_sentence(text), "%s costs %s a month: %s for room and %s for misses.",
        is_advised ? "It" : "The cheapest cache found", figure_money(part_real(cost, "total")).text,
        figure_money(part_real(cost, "room")).text, figure_money(part_real(cost, "misses")).text);
    buffer_printf(next_sentence(text), "With no cache, this log's traffic costs %s a month.",
                  figure_money(part_real(cost, "without_cache")).text);
}

static void say_baseline(Part advice, Part answer, Buffer *text) {
    Part baseline = part_object(advice, "baseline");
    buffer_printf(next_sentence(text), "%s does better than %s, which ",
                  part_text(answer, "choice"), part_text(baseline, "choice"));
    if (is_asked(advice, "capacity"))
        buffer_printf(text, "would hit %s.", hit_rate_of(advice, baseline, "hit_rate").text);
    else if (is_asked(advice, "cost"))
        buffer_printf(text, "would cost %s.", figure_money(part_real(baseline, "cost")).text);
    else
        buffer_printf(text, "would need %s.", capacity_of(advice, baseline).text);
}

/* Of an ideal cache that has not been chosen among the policies. */
static void say_overall(Part advice, Buffer *text) {
    bool in_bytes = part_says(question_of(advice), "unit", "bytes");
    Part ideal = part_object(advice, in_bytes ? "bytes" : "entries");
    if (!part_has(ideal, "best_gain")) {
        buffer_append_text(next_sentence(text),
                           "Over the sizes tried, no policy does better than tie with lru.");
        return;
    }
    Part gain = part_object(ideal, "best_gain");
    buffer_printf(next_sentence(text), "Over the sizes tried, %s has the most hits.",
                  part_text(ideal, "best_policy"));
    buffer_printf(next_sentence(text), "It gains most at %s, with %s fewer misses than lru.",
                  capacity_of(advice, gain).text,
                  figure_percent(part_rate(gain, "share_saved")).text);
}

/* No rival is tried where the first choice meets the target in the least room there is. */
static void say_tie(Part advice, Part answer, Part choices, Buffer *text) {
    if (!is_asked(advice, "target") || part_has(answer, "falls_short_at"))
        buffer_printf(next_sentence(text), "%s was tried too, and %s.",
                      list_size(choices) == 2 ? list_text(choices, 1) : "Each other policy",
                      is_sampled(advice) ? "shows no clear gain" : "is at best a tie");
}

void say_policy(Part advice, Buffer *text) {
    Part answer;
    Part choices = part_list(advice, "choices");
    if (!advice_answer(advice, &answer) || list_size(choices) < 2)
        return;
    if (part_has(advice, "baseline"))
        say_baseline(advice, answer, text);
    else if (part_has(advice, "recommendation"))
        say_tie(advice, answer, choices, text);
    else if (!part_has(question_of(advice), "server"))
        say_overall(advice, text);
}

void say_observed(Part advice, Buffer *text) {
    if (!part_has(advice, "observed"))
        return;
    Part observed = part_object(advice, "observed");
    buffer_printf(next_sentence(text), "The log says that the server hit %s of %s",
                  hit_rate_of(advice, observed, "hit_rate").text,
                  figure_counted(part_count(observed, "reads"), "read", "reads").text);
    Part answer;
    if (advice_answer(advice, &answer))
        buffer_printf(text, ", against %s here", hit_rate_of(advice, answer, "hit_rate").text);
    buffer_append_byte(text, '.');
}
