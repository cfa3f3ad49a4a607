/* Sorts a web log's paths into a tree of patterns, by their spelling alone.
 *
 * A path is read as a run of parts: its HTTP status, its host, its folders, its extension, its name
 * and the name of its first parameter. Each level of the tree matches one part, either by its text
 * or, for ids and rare texts, by a wildcard. The tree is made from a sample of the reads, and its
 * size is bounded whatever the paths are. */
#ifndef LRUBLOOM_SOURCE_RULES_PATTERNS_H
#define LRUBLOOM_SOURCE_RULES_PATTERNS_H

#include "base/buffer.h"
#include "trace/trace.h"

typedef enum PartKind {
    PART_STATUS,
    PART_HOST,
    PART_FOLDER,
    PART_EXTENSION,
    PART_NAME,
    PART_QUERY,
    PART_END
} PartKind;

enum { PATTERNS_MAX = FAMILIES_MAX, PART_TEXT_MAX = 64 };

typedef struct Pattern {
    uint16_t parent;
    uint16_t end; /* its descendants follow it, up to here */
    uint16_t http_status;
    PartKind kind;
    bool is_wild;
    bool is_among_many; /* it is one of an open set of texts, such as the titles of articles */
    bool is_top;        /* it stands above the first folder, so its paths have nothing in common */
    uint8_t size, text[PART_TEXT_MAX];
} Pattern;

typedef struct Patterns {
    Pattern each[PATTERNS_MAX]; /* the root, and then depth first */
    uint16_t count;
    uint16_t *of; /* the deepest that each key matches */
} Patterns;

/* `statuses` has each key's HTTP status. The trace has rows. */
Patterns *patterns_find(Job *job, const Trace *trace, const uint16_t *statuses);

/* Appends a pattern as people would write it, with stars for wildcards and for all that follows. */
void patterns_name(const Patterns *patterns, uint16_t index, Buffer *name);

#endif
