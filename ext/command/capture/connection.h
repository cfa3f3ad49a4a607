/* A connection to a server, over TCP, TLS or a Unix socket. No step waits for long. */
#ifndef LRUBLOOM_COMMAND_CAPTURE_CONNECTION_H
#define LRUBLOOM_COMMAND_CAPTURE_CONNECTION_H

#include "base/buffer.h"
#include "command/capture/address.h"

enum { CONNECTION_PATIENCE = 5 }; /* the seconds for which a server may be silent */

typedef struct Connection {
    Job *job;
    Quoted name;
    int socket;
    struct ssl_st *tls; /* or NULL */
    Buffer received;    /* the owner takes bytes off its front */
} Connection;

/* It belongs to the job. */
Connection *connection_open(Job *job, const Address *address);

/* The server sees it close at once. */
void connection_close(Connection *connection);

bool connection_send(Connection *connection, Bytes bytes);

/* Adds whatever has arrived to `received`. If `must_wait`, that is at least a byte. */
bool connection_receive(Connection *connection, bool must_wait);

void connection_take(Connection *connection, size_t size);

/* Sleeps until one of the connections has something, the seconds are over, or Ctrl-C is pressed.
 * Those that are NULL are passed over. */
void connections_wait(Connection *const *connections, size_t count, double seconds);

/* Makes the next Ctrl-C set a flag, or puts the default back. */
void interrupt_catch(bool is_caught);
bool interrupt_came(void);

enum { CONNECTIONS_MAX = 256 };

#endif
