/* Changes to a site that may spare its origin, such as a longer TTL for one family of paths: which
 * are worth a replay, the trace that each would leave, and how to make it. */
#ifndef LRUBLOOM_ADVICE_FINDINGS_SITE_CHANGES_H
#define LRUBLOOM_ADVICE_FINDINGS_SITE_CHANGES_H

#include "advice/finding.h"

enum { SITE_CHANGES_MAX = 8 };

typedef struct SiteChanges {
    SiteChange each[SITE_CHANGES_MAX];
    size_t count;
} SiteChanges;

/* As advice.json names each SiteChangeKind. */
static const char *const site_change_names[] = {"family_ttl", "store",   "no_cookie",
                                                "no_bypass",  "no_vary", "drop_query"};

/* Lists those that could save the most of the study's misses. A source without rules can only have
 * parameters to drop. */
bool site_changes_plan(Study *study, SiteChanges *changes);

/* The trace as it would have been. It borrows the columns that stay the same. */
bool site_change_apply(Job *job, const Trace *trace, const SiteChange *change, Trace *changed);

/* Fills in the part of the change that is for the user. */
bool site_change_write(const Study *study, SiteChange *change);

/* What can go wrong, as a sentence. */
const char *site_change_risk(const SiteChange *change);

#endif
