/* Lists the keys of one Redis or Valkey server, with commands that leave their last use alone. */
#ifndef LRUBLOOM_COMMAND_CAPTURE_REDIS_CENSUS_H
#define LRUBLOOM_COMMAND_CAPTURE_REDIS_CENSUS_H

#include "command/capture/node.h"
#include "command/capture/recording.h"

/* The keys in all the databases that INFO lists. */
double redis_count_keys(Bytes info);

/* `is_complete` is cleared if the server forbids it, or Ctrl-C is pressed. */
bool redis_take_census(Node *node, Recording *recording, bool *is_complete);

#endif
