#include "command/capture/node.h"

#include "base/memory.h"
#include "source/input/scan.h"
#include "text/show.h"

static void release(void *data) {
    Node *node = data;
    freeReplyObject(node->reply);
    if (node->parser)
        redisReaderFree(node->parser);
}

void node_queue(Node *node, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *command = NULL;
    const int size = redisvFormatCommand(&command, format, arguments);
    va_end(arguments);
    if (size < 0)
        job_out_of_memory(node->job);
    else
        buffer_append(&node->unsent, (Bytes){(const uint8_t *)command, (size_t)size});
    redisFreeCommand(command);
}

const redisReply *node_reply(Node *node) {
    static const redisReply failure = {REDIS_REPLY_ERROR};
    Connection *connection = node->connection;
    freeReplyObject(node->reply);
    node->reply = NULL;
    if (job_ok(node->job))
        connection_send(connection, buffer_bytes(&node->unsent));
    node->unsent.size = 0;
    while (job_ok(node->job)) {
        void *reply;
        if (redisReaderGetReply(node->parser, &reply) != REDIS_OK) {
            job_record_error(node->job, "%s does not answer as Redis does; check the URL",
                             connection->name.text);
        } else if (reply) {
            return node->reply = reply;
        } else if (connection_receive(connection, true)) {
            redisReaderFeed(node->parser, (const char *)connection->received.data,
                            connection->received.size);
            connection->received.size = 0;
        }
    }
    return &failure;
}

/* The server's error is not quoted, since one without AUTH repeats the command's arguments. A
 * password in the environment may be meant for another server, so one that needs none is no error.
 */
static bool log_in(Node *node, const Address *address) {
    if (address->password && address->user)
        node_ask(node, "AUTH %s %s", address->user, address->password);
    else if (address->password)
        node_ask(node, "AUTH %s", address->password);
    if (node->reply && scan_begins(reply_bytes(node->reply), "WRONGPASS"))
        return job_fail(node->job, "%s refuses the user or the password",
                        node->connection->name.text);
    const Bytes answer = reply_bytes(node_ask(node, "PING"));
    if (scan_begins(answer, "NOAUTH"))
        return job_fail(node->job, "%s needs a password; give it in REDISCLI_AUTH or in the URL",
                        node->connection->name.text);
    if (job_ok(node->job) && reply_is_error(node->reply) && !scan_begins(answer, "NOPERM"))
        return job_fail(node->job, "%s says %s", node->connection->name.text,
                        bytes_quote(answer).text);
    return job_ok(node->job);
}

Node *node_open(Job *job, const Address *address) {
    Node *node = memory_allocate_resource(job, sizeof *node, release);
    if (!node)
        return NULL;
    *node = (Node){job, connection_open(job, address), redisReaderCreate(), .unsent.job = job};
    return (node->parser || job_out_of_memory(job)) && node->connection && log_in(node, address)
               ? node
               : NULL;
}

Bytes info_value(Bytes info, const char *name) {
    const Shown label = shown_of("\n%s:", name);
    const uint8_t *at = memmem(info.data, info.size, label.text, strlen(label.text));
    const Bytes rest =
        bytes_after(info, at ? (size_t)(at - info.data) + strlen(label.text) : info.size);
    return scan_first(rest, scan_find_either(rest, '\r', '\n'));
}

double info_number(Bytes info, const char *name) {
    Number number = {0};
    return number_parse(info_value(info, name), &number) && number.real > 0 ? number.real : 0;
}
