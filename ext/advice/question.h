/* What the user asks. */
#ifndef LRUBLOOM_ADVICE_QUESTION_H
#define LRUBLOOM_ADVICE_QUESTION_H

#include "cache/capacity.h"
#include "text/document.h"
#include "trace/sample/sample.h"

typedef enum QuestionKind {
    QUESTION_TARGET,   /* the least room that reaches a hit rate */
    QUESTION_CAPACITY, /* what a given room reaches */
    QUESTION_COST,     /* the cheapest room */
} QuestionKind;

typedef struct Prices {
    double memory;    /* of a GB for a month */
    double miss;      /* of one */
    double missed_gb; /* of a GB of missed objects */
    double period;    /* the seconds that the trace stands for; 0 to go by its times */
} Prices;

/* It borrows from the options. */
typedef struct Question {
    QuestionKind kind;
    double target;
    bool has_target; /* it is the user's own, not the default */
    Capacity capacity;
    bool has_prices;
    Prices prices;

    double ttl;         /* seconds, or NO_TTL */
    json_t *ttl_member; /* the same for a cache's description, or NULL */
    Capacity warmup;    /* a number of reads, or a percentage of them */
    Sampling sampling;  /* for a source that names none of its own */

    const struct ServerAdvisor *server; /* NULL for an ideal cache */
    double server_version;              /* 0 for the model's default */
    const char *cache_path;

    bool shows_keys;             /* without masking them */
    const char *members;         /* their source, or NULL */
    bool names_size, names_time; /* a column was chosen, so every row must have a usable one */
} Question;

/* Whether the answer must reach the target. */
static inline bool question_seeks_target(const Question *question) {
    return question->kind == QUESTION_TARGET ||
           (question->kind == QUESTION_COST && question->has_target);
}

#endif
