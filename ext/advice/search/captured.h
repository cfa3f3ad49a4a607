/* What a log of Redis or memcached, or a capture, adds to the question. */
#ifndef LRUBLOOM_ADVICE_SEARCH_CAPTURED_H
#define LRUBLOOM_ADVICE_SEARCH_CAPTURED_H

#include "advice/question.h"

/* Makes cache of the families that the user calls evictable, and takes a capture's server for the
 * one that runs now, unless the question names another or describes it. */
bool captured_apply(Question *question, Trace *trace);

#endif
