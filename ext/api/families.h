/* Each family of SQL functions registers itself on a connection, and returns an SQLite code. */
#ifndef LRUBLOOM_API_FAMILIES_H
#define LRUBLOOM_API_FAMILIES_H

#include "api/glue/connection.h"

int register_source_feed(Connection *connection);
int register_trace_file(Connection *connection);
int register_trace_rows(Connection *connection);
int register_trace_stats(Connection *connection);
int register_trace_rules(Connection *connection);
int register_trace_pack(Connection *connection);
int register_trace_zipf(Connection *connection);
int register_lru_replay(Connection *connection);
int register_lru_contents(Connection *connection);
int register_lru_events(Connection *connection);
int register_lru_curve(Connection *connection);
int register_pipeline_sim(Connection *connection);
int register_live_cache(Connection *connection);
int register_chart(Connection *connection);
int register_bloom(Connection *connection);
int register_hll(Connection *connection);
int register_advice(Connection *connection);
int register_write(Connection *connection);
int register_helpers(Connection *connection);

#endif
