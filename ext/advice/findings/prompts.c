/* The prefix cache of an LLM server, in tokens. A block's cost is its number of tokens. */
#include "advice/finding.h"

static bool measure(Study *study) {
    const Trace *trace = study->workload->trace;
    const Found chosen = study->answer.chosen;
    if (!trace->continues || !trace->costs || !answer_names_a_cache(&study->answer) ||
        chosen.candidate->in_bytes)
        return true;
    double tokens = 0;
    for (uint32_t i = position_after_reads(trace, study->workload->warmup); i < trace->count; i++)
        tokens += cost_of_miss(trace, i);
    const double missed = candidate_totals(chosen.candidate, chosen.capacity)->missed_cost;
    const double held = fmin((double)chosen.capacity * trace_block_tokens(trace), 0x1p62);
    const double bytes = fmin(held * (double)study->question->bytes_per_token, 0x1p62);
    return study_put(study, "prompts",
                     object_value((Field[]){
                         {"block_tokens", count_value(round_to_count(trace_block_tokens(trace)))},
                         {"tokens", count_value(round_to_count(held))},
                         {"bytes", bytes > 0 ? count_value(round_to_count(bytes)) : json_null()},
                         {"prefill_saved", share_value(fmax(1 - missed / fmax(tokens, 1), 0))},
                         {0},
                     }));
}

static void say_prompts(View advice, Buffer *text) {
    if (!view_has(advice, "prompts"))
        return;
    View prompts = view_object(advice, "prompts");
    buffer_printf(next_sentence(text), "That is %s tokens, in blocks of %s",
                  show_count(view_count(prompts, "tokens")).text,
                  show_count(view_count(prompts, "block_tokens")).text);
    if (view_has(prompts, "bytes"))
        buffer_printf(text, ", or %s", show_bytes(view_count(prompts, "bytes")).text);
    buffer_printf(text, ". It saves %s of the prefill.",
                  show_percent(view_rate(prompts, "prefill_saved")).text);
    buffer_append_text(next_sentence(text), "A block counts only if every block before it hit.");
}

const Finding prompts_finding = {
    {"prompts"}, measure, say_prompts, "Tokens", .heading = "In tokens"};
