/* Asks a running server what it holds and what it is asked for, without harming it. */
#ifndef LRUBLOOM_COMMAND_CAPTURE_CAPTURE_H
#define LRUBLOOM_COMMAND_CAPTURE_CAPTURE_H

#include "advice/question.h"
#include "command/capture/recording.h"

/* Appends a capture's text. If it fails once the server has told something, that is appended as a
 * capture that is cut short. `text` must belong to a job other than the question's. */
bool capture_take(const Question *question, const char *url, Buffer *text);

/* The parts for each kind of server. */
bool capture_redis(Recording *recording, const Address *address, double seconds);
bool capture_memcached(Recording *recording, const Address *address, double seconds);

/* Without requests to record, the counters need no longer than this. */
#define COUNTING_SECONDS_MAX 10.0

#endif
