/* The parts of the Bloom family that register_bloom() brings with it. */
#ifndef LRUBLOOM_API_FUNCTIONS_BLOOM_PARTS_H
#define LRUBLOOM_API_FUNCTIONS_BLOOM_PARTS_H

#include "api/glue/connection.h"

int register_bloom_build(Connection *connection);
int register_bloom_probe(Connection *connection);
int register_bloom_sizing(Connection *connection);

#endif
