/* What the chosen cache costs a month, beside no cache at all. */
#include "advice/search/cost.h"
#include "advice/finding.h"

static bool measure(Study *study) {
    const Prices *prices = &study->question->prices;
    Found chosen = study->answer.chosen;
    if (!study->question->has_prices || !chosen.candidate)
        return true;
    const Totals *totals = candidate_totals(chosen.candidate, chosen.capacity);
    uint64_t misses = totals->accesses - totals->hits;
    json_t *cost = object_value((Field[]){
        {"memory_price", json_real(prices->memory)},
        {"miss_price", json_real(prices->miss)},
        {"missed_gb_price", json_real(prices->missed_gb)},
        {"period_seconds", seconds_value(prices->period)},
        {"room", money_value(cost_of_room(prices, chosen.candidate, chosen.capacity))},
        {"misses", money_value(cost_of_misses(prices, misses, totals->missed_bytes))},
        {"total", money_value(cost_of(prices, chosen.candidate, chosen.capacity))},
        {"without_cache", money_value(cost_of_misses(prices, totals->accesses, totals->bytes))},
        {0},
    });
    return study_put(study, "cost", cost);
}

static void say_cost(View advice, Buffer *text) {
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

const Finding cost_finding = {{"cost"}, measure, say_cost, "Cost"};
