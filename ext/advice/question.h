/* What the user asks, and the one table of options in which the command and lru_advise ask it. */
#ifndef LRUBLOOM_ADVICE_QUESTION_H
#define LRUBLOOM_ADVICE_QUESTION_H

#include "cache/capacity.h"
#include "servers/server.h"
#include "source/description.h"
#include "text/show.h"

typedef enum QuestionKind {
    QUESTION_TARGET,   /* the least room that reaches a hit rate */
    QUESTION_CAPACITY, /* what a given room reaches */
    QUESTION_COST,     /* the cheapest room */
    QUESTION_REVIEW,   /* whether the cache that runs now should grow, shrink or stay as it is */
} QuestionKind;

typedef struct Prices {
    double memory;    /* of a GB for a month */
    double miss;      /* of one */
    double missed_gb; /* of a GB of missed objects */
    double period;    /* the seconds that the trace stands for; 0 to go by its times */
} Prices;

/* It borrows the text of the options. */
typedef struct Question {
    Job *job;
    QuestionKind kind;
    double target;
    bool has_target; /* it is the user's own, not the default */
    Capacity capacity;
    bool has_prices;
    Prices prices;
    double ttl;          /* seconds, or NO_TTL */
    Capacity warmup;     /* a number of reads, or a percentage of them */
    bool has_warmup;     /* one was given, even of 0, so the cache is replayed from empty */
    const char *policy;  /* the only one to consider, or NULL */
    const char *members; /* the source of the keys that exist, or NULL */
    bool shows_keys;     /* without masking them */

    const Server *server;       /* NULL for an ideal cache */
    const char *server_version; /* NULL for a capture's own, or the model's default */
    const char *evictable;      /* patterns of families of keys, or NULL */
    const char *cache_path;
    const char *current_given; /* the configuration that runs now: a path, its text or a size */
    const Current *current;    /* the same once it has been read, or NULL */

    uint32_t nodes;           /* 0 unless it was given, or the log shows it */
    const char *routing;      /* or NULL */
    Capacity shield;          /* of 0 for none */
    double idle;              /* seconds, or NO_TTL */
    double traffic;           /* as a multiple of the log's */
    uint64_t bytes_per_token; /* or 0 */

    json_t *description; /* the members of a source's description that the options stand for */
    Sampling sampling;   /* for a source that names none of its own */

    bool is_first_of_many; /* its trace will be kept, and copied for other questions */

    /* For the commands alone. */
    const char *out;           /* the folder to write in */
    double seconds;            /* of a capture's requests */
    const char *cacert, *cert; /* PEM files for TLS, or NULL */
} Question;

typedef enum OptionGroup {
    ABOUT_QUESTION,
    ABOUT_FILES,
    ABOUT_OUTPUT,
    ABOUT_CAPTURE,
    ABOUT_COMMAND
} OptionGroup;

typedef struct Option {
    OptionGroup group; /* lru_advise has the first two groups */
    const char *name;  /* as lru_advise spells it; the command's flag has - for _ */
    const char *value; /* what --help calls its value; NULL if it takes none */
    const char *help;

    /* Stores the value, as a rule in the question's field at `offset`. Returns NULL, or else what
     * the value should have been. It may also fail the job. */
    const char *(*read)(Question *question, const struct Option *option, const char *text);
    size_t offset;
} Option;

/* The table ends with a row of zeros. */
extern const Option options[];
enum { OPTIONS_MAX = 64 };

/* An option's name as this caller writes it: --memory-price, or in SQL memory_price. */
Shown option_name(const Job *job, const char *name);

/* A question is begun, given any options, and finished, which checks that they go together.
 * `log_path` picks the part of a configuration that wrote that log, and may be NULL. */
bool question_begin(Job *job, Question *question);
bool question_set(Question *question, const Option *option, const char *text);
bool question_finish(Question *question, const char *log_path);

/* The part of question_finish() that depends on the server, for when that is learned later. */
bool question_check_server(Question *question);

/* The first two, from lru_advise's JSON object, which may be NULL. */
bool question_read(Job *job, json_t *object, Question *question);

/* Whether the answer must reach the target. */
static inline bool question_seeks_target(const Question *question) {
    return question->kind == QUESTION_TARGET ||
           (question->kind == QUESTION_COST && question->has_target);
}

/* As much of the server's side of the question as is known without a trace. */
ServerQuestion question_for_server(const Question *question);

/* A new reference to the description of an ideal cache with the question's TTL. */
json_t *question_ideal_cache(const Question *question, const char *policy);

/* A new reference to a `shield` member. */
json_t *shield_value(Capacity capacity);

/* The advice takes whatever sizes and times there are, and judges for itself which it must have. */
static inline Needs question_needs(const Question *question) {
    return (Needs){NEED_OPTIONAL, NEED_OPTIONAL, .takes_sample = true,
                   .client = question->nodes > 1 || question->routing || question->is_first_of_many,
                   .copies = question->is_first_of_many};
}

/* What the question is asked about. */
typedef struct AdviceInput {
    const char *source;  /* how SQL would name it, or NULL */
    Trace *trace;        /* read with question_needs() */
    bool samples_to_fit; /* if it is a sample, that is because the whole would not fit */
    Trace *members;      /* NULL unless the question has them */
    Buffer *memo;        /* for a caller that will ask about the trace again; see search/memo.h */
} AdviceInput;

/* What the question tells about the cache that wrote a web log. */
RuleHints question_rule_hints(const Question *question);

/* Reads files as the options describe them, and fills in the input but for its members. The paths
 * must last as long as the trace. */
bool question_load_files(const Question *question, const char *const *paths, size_t count,
                         AdviceInput *input);

#endif
