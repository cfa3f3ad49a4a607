/* One Redis or Valkey server, spoken to through hiredis. */
#ifndef LRUBLOOM_COMMAND_CAPTURE_NODE_H
#define LRUBLOOM_COMMAND_CAPTURE_NODE_H

#include "command/capture/connection.h"

#include <hiredis/hiredis.h>

typedef struct Node {
    Job *job;
    Connection *connection;
    redisReader *parser;
    Buffer unsent;
    redisReply *reply; /* the latest */
} Node;

/* Connects and logs in. It belongs to the job. */
Node *node_open(Job *job, const Address *address);

/* Queues a command, in the format of redisCommand(). Those queued are sent together. */
void node_queue(Node *node, const char *format, ...);

/* The next reply, which lasts until the one after. Once the job has failed, it is an error. */
const redisReply *node_reply(Node *node);

#define node_ask(node, ...) (node_queue(node, __VA_ARGS__), node_reply(node))

static inline bool reply_is_error(const redisReply *reply) {
    return reply->type == REDIS_REPLY_ERROR;
}

/* Empty unless it is text. */
static inline Bytes reply_bytes(const redisReply *reply) {
    return reply->str ? (Bytes){(const uint8_t *)reply->str, reply->len} : bytes_of_text("");
}

/* The value on the line "name:value" of INFO, or nothing; and the same as a number, or 0. */
Bytes info_value(Bytes info, const char *name);
double info_number(Bytes info, const char *name);

#endif
