#include "advice/search/scenario.h"

#include "advice/fields.h"
#include "cache/fleet/partition.h"

/* A CDN's edges are not the user's to choose. */
static uint32_t own_nodes(const Trace *trace) {
    return trace->reading.is_cdn || trace->sample ? 0 : trace_logged_nodes(trace);
}

bool scenario_settle(Question *question, const Trace *trace) {
    Job *job = question->job;
    question->nodes = question->nodes > 0 ? question->nodes : own_nodes(trace);
    if (question->routing && question->nodes <= 1)
        return job_fail(job, "%s is among several nodes; give %s", option_name(job, "routing").text,
                        option_name(job, "nodes").text);
    if (trace->reading.capture && (question->nodes > 1 || question->shield.amount > 0))
        return job_fail(
            job, "a capture tells its own nodes, and a size is their sum; leave out %s and %s",
            option_name(job, "nodes").text, option_name(job, "shield").text);
    if (question->bytes_per_token > 0 && !trace->continues)
        return job_fail(job, "%s is for a trace of prompts; leave it out",
                        option_name(job, "bytes_per_token").text);
    const double block = (double)question->bytes_per_token * trace_block_tokens(trace);
    Capacity *sizes[] = {&question->capacity, &question->shield};
    for (size_t i = 0; i < COUNT_OF(sizes) && block > 0; i++)
        if (sizes[i]->in_bytes)
            *sizes[i] = (Capacity){(uint64_t)((double)sizes[i]->amount / block)};
    return true;
}

static bool is_web(const Question *question, const Trace *trace) {
    return question->server ? question->server->is_web
                            : trace->rules || (trace->reading.is_log && !trace->continues &&
                                               server_of_format(trace->reading.format)->is_web);
}

Candidate *candidate_in_fleet(const Question *question, const Trace *trace, Candidate *node,
                              bool is_present) {
    Job *job = question->job;
    const uint32_t logged = own_nodes(trace);
    const uint32_t nodes = is_present && logged > 0 ? logged : question->nodes;
    const bool has_shield = !is_present && question->shield.amount > 0;
    if (nodes <= 1 && !has_shield)
        return node;
    const char *routing = question->routing && !(is_present && logged > 0)
                              ? question->routing
                              : routing_names[nodes == logged           ? ROUTING_LOGGED
                                              : is_web(question, trace) ? ROUTING_ROUND_ROBIN
                                                                        : ROUTING_HASH];
    json_t *fleet = document_keep(job, json_deep_copy(node->json));
    if (fleet && nodes > 1) {
        field_put(job, fleet, "nodes", count_value(nodes));
        field_put(job, fleet, "routing", json_string(routing));
    }
    if (fleet && has_shield)
        field_put(job, fleet, "shield", shield_value(question->shield));
    return job_ok(job) ? candidate_create(job, node->label, json_incref(fleet), node->in_bytes)
                       : NULL;
}

void scenario_change_traffic(Question *question, Trace *trace) {
    Reading *reading = &trace->reading;
    const double start = reading->first_time;
    for (uint32_t i = 0; i < trace->count; i++)
        trace->times[i] = fmax(start + (trace->times[i] - start) / question->traffic, 0);
    reading->last_time = start + (reading->last_time - start) / question->traffic;
    question->prices.period /= question->traffic;
}
