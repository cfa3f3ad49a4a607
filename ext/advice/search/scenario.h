/* The parts of a question that go beyond one cache under the log's own load. */
#ifndef LRUBLOOM_ADVICE_SEARCH_SCENARIO_H
#define LRUBLOOM_ADVICE_SEARCH_SCENARIO_H

#include "advice/question.h"
#include "advice/search/replays.h"

/* Takes the nodes that the log shows unless the question has its own, turns a capacity in bytes
 * into a prompt cache's blocks, and fails if an option does not suit the source. */
bool scenario_settle(Question *question, const Trace *trace);

/* The cache as each node of the question's fleet, or of the one that runs now, which has no shield.
 * It is the cache itself if there is no fleet. */
Candidate *candidate_in_fleet(const Question *question, const Trace *trace, Candidate *node,
                              bool is_present);

/* Makes the same requests come `traffic` times as fast. */
void scenario_change_traffic(Question *question, Trace *trace);

#endif
