/* What there is to choose in each server, and how its configuration says it. */
#ifndef LRUBLOOM_ADVICE_SERVERS_H
#define LRUBLOOM_ADVICE_SERVERS_H

#include "advice/question.h"
#include "advice/search/grid.h"
#include "advice/search/replays.h"

typedef struct ServerAdvisor {
    const char *name;
    Grid grid;

    /* Adds a candidate for each choice. The first is the simplest, and refuses the least. */
    bool (*list_choices)(const Question *question, Workload *workload, Candidates *choices);

    /* Adds to an array the directives or flags that make the server that candidate. */
    bool (*list_settings)(Job *job, const Question *question, const Candidate *choice,
                          uint64_t capacity, json_t *settings);
} ServerAdvisor;

/* Reads the options that concern a server, and checks that the rest of the question suits it. */
bool server_options_read(Job *job, const json_t *options, Question *question);

/* The capacities with which the server will start as this choice. */
Grid server_grid(const ServerAdvisor *server, const Candidate *choice);

/* The least value of memcached's -I, from its default up to `most`, that admits all it can. */
uint64_t memcached_item_limit(const Trace *trace, uint64_t most);

/* How long nginx is told to keep an answer that is not requested. */
double nginx_inactive(double valid);

#endif
