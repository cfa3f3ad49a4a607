#include "command/capture/connection.h"

#include "base/memory.h"
#include "os/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <signal.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t is_interrupted;

static void note_interrupt(int signal_number) {
    (void)signal_number;
    is_interrupted = true;
}

void interrupt_catch(bool is_caught) {
    struct sigaction action = {.sa_handler = is_caught ? note_interrupt : SIG_DFL,
                               .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    signal(SIGPIPE, is_caught ? SIG_IGN : SIG_DFL);
}

bool interrupt_came(void) {
    return is_interrupted;
}

static bool await(Connection *connection, short events) {
    const double deadline = machine_seconds() + CONNECTION_PATIENCE;
    struct pollfd polled = {connection->socket, events};
    while (poll(&polled, 1, (int)fmax(1000 * (deadline - machine_seconds()), 0)) <= 0)
        if (machine_seconds() >= deadline - 0.002)
            return job_fail(connection->job,
                            "%s gave no answer for %d seconds; check the address, and whether it "
                            "needs TLS",
                            connection->name.text, CONNECTION_PATIENCE);
    return true;
}

/* Returns 0, or else the reason. */
static int connect_to(Connection *connection, const struct sockaddr *address, socklen_t size) {
    int error = 0;
    if (connection->socket >= 0)
        close(connection->socket);
    connection->socket = socket(address->sa_family, SOCK_STREAM, 0);
    if (connection->socket < 0 || fcntl(connection->socket, F_SETFL, O_NONBLOCK) != 0 ||
        (connect(connection->socket, address, size) != 0 && errno != EINPROGRESS))
        return errno;
    if (!await(connection, POLLOUT))
        return ETIMEDOUT;
    getsockopt(connection->socket, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    setsockopt(connection->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return error;
}

static bool open_socket(Connection *connection, const Address *address) {
    int error = ENAMETOOLONG;
    struct sockaddr_un local = {.sun_family = AF_UNIX};
    if (address->path && strlen(address->path) < sizeof local.sun_path) {
        memcpy(local.sun_path, address->path, strlen(address->path));
        error = connect_to(connection, (struct sockaddr *)&local, sizeof local);
    } else if (address->host) {
        struct addrinfo *found;
        error = getaddrinfo(address->host, address->port,
                            &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
        if (error != 0)
            return job_fail(connection->job, "cannot find %s: %s", connection->name.text,
                            gai_strerror(error));
        for (const struct addrinfo *each = found; each && job_ok(connection->job);
             each = error ? each->ai_next : NULL)
            error = connect_to(connection, each->ai_addr, each->ai_addrlen);
        freeaddrinfo(found);
    }
    return error == 0 || job_fail(connection->job, "cannot connect to %s: %s",
                                  connection->name.text, strerror(error));
}

static const char *tls_reason(void) {
    const char *reason = ERR_reason_error_string(ERR_peek_error());
    return reason ? reason : "no reason is given";
}

static bool is_dropped(Connection *connection) {
    return job_fail(connection->job, "%s closed the connection%s%s; check whether it needs %s",
                    connection->name.text, ERR_peek_error() ? ": " : "",
                    ERR_peek_error() ? tls_reason() : "",
                    connection->tls ? "--cert, or has no TLS" : "TLS, or has restarted");
}

/* After a call that moved no bytes: what to wait for before trying again, or 0 if it failed. */
static short awaited_event(const Connection *connection, ssize_t result, short plain_event) {
    if (!connection->tls)
        return (short)(result < 0 && (errno == EAGAIN || errno == EINTR) ? plain_event : 0);
    const int error = SSL_get_error(connection->tls, (int)result);
    return (short)(error == SSL_ERROR_WANT_READ    ? POLLIN
                   : error == SSL_ERROR_WANT_WRITE ? POLLOUT
                                                   : 0);
}

static bool is_certified_as(X509 *certificate, const char *host) {
    return X509_check_host(certificate, host, 0, 0, NULL) == 1 ||
           X509_check_ip_asc(certificate, host, 0) == 1;
}

static SSL *create_tls(Job *job, const Address *address) {
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    const char *bad_file = NULL;
    if (context && !(address->cacert ? SSL_CTX_load_verify_file(context, address->cacert)
                                     : SSL_CTX_set_default_verify_paths(context)))
        bad_file = address->cacert ? address->cacert : "the system's";
    else if (context && address->cert &&
             (!SSL_CTX_use_certificate_chain_file(context, address->cert) ||
              !SSL_CTX_use_PrivateKey_file(context, address->cert, SSL_FILETYPE_PEM)))
        bad_file = address->cert;
    SSL *tls = context && !bad_file ? SSL_new(context) : NULL;
    SSL_CTX_free(context);
    if (bad_file)
        job_record_error(
            job, "cannot read %s as certificates; give a PEM file, with the key in that of --cert",
            bytes_quote(bytes_of_text(bad_file)).text);
    else if (!tls)
        job_out_of_memory(job);
    return tls;
}

/* Nothing is sent until the certificate has been checked. */
static bool start_tls(Connection *connection, const Address *address) {
    SSL *tls = connection->tls = create_tls(connection->job, address);
    if (!tls || !SSL_set_fd(tls, connection->socket) ||
        !SSL_ctrl(tls, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name,
                  (void *)address->certified_host))
        return job_out_of_memory(connection->job);
    SSL_set_verify(tls, SSL_VERIFY_PEER, NULL);
    for (int result; (result = SSL_connect(tls)) <= 0;) {
        const short event = awaited_event(connection, result, 0);
        if (SSL_get_verify_result(tls) != X509_V_OK)
            return job_fail(connection->job,
                            "the certificate of %s is not trusted (%s); give its issuer's with "
                            "--cacert",
                            connection->name.text,
                            X509_verify_cert_error_string(SSL_get_verify_result(tls)));
        if (!(event ? await(connection, event) : is_dropped(connection)))
            return false;
    }
    X509 *certificate = SSL_get0_peer_certificate(tls);
    return (certificate && (is_certified_as(certificate, address->host) ||
                            is_certified_as(certificate, address->certified_host))) ||
           job_fail(connection->job,
                    "the certificate of %s is for another host; give the name that it has",
                    connection->name.text);
}

static void release(void *data) {
    Connection *connection = data;
    SSL_free(connection->tls);
    if (connection->socket >= 0)
        close(connection->socket);
}

Connection *connection_open(Job *job, const Address *address) {
    Connection *connection = memory_allocate_resource(job, sizeof *connection, release);
    if (!connection)
        return NULL;
    *connection = (Connection){job, address_name(address), -1, .received.job = job};
    return open_socket(connection, address) && (!address->has_tls || start_tls(connection, address))
               ? connection
               : NULL;
}

void connection_close(Connection *connection) {
    memory_free(connection->job, connection->received.data);
    memory_free(connection->job, connection);
}

bool connection_send(Connection *connection, Bytes bytes) {
    while (bytes.size > 0) {
        const int size = (int)min_u64(bytes.size, INT_MAX);
        const ssize_t sent = connection->tls ? SSL_write(connection->tls, bytes.data, size)
                                             : write(connection->socket, bytes.data, (size_t)size);
        const short event = (short)(sent > 0 ? 0 : awaited_event(connection, sent, POLLOUT));
        if (sent > 0)
            bytes = bytes_after(bytes, (size_t)sent);
        else if (!(event ? await(connection, event) : is_dropped(connection)))
            return false;
    }
    return job_ok(connection->job);
}

bool connection_receive(Connection *connection, bool must_wait) {
    enum { CHUNK = 1 << 16, CHUNKS_MAX = 64 };
    for (int chunks = 0; chunks < CHUNKS_MAX;) {
        uint8_t *room = buffer_extend(&connection->received, CHUNK);
        if (!room)
            return false;
        const ssize_t got = connection->tls ? SSL_read(connection->tls, room, CHUNK)
                                            : read(connection->socket, room, CHUNK);
        connection->received.size -= (size_t)(CHUNK - (got > 0 ? got : 0));
        chunks += got > 0;
        if (got > 0)
            continue;
        const short event = awaited_event(connection, got, POLLIN);
        if (chunks > 0 || (event && !must_wait))
            break;
        if (!(event ? await(connection, event) : is_dropped(connection)))
            return false;
    }
    return true;
}

void connection_take(Connection *connection, size_t size) {
    Buffer *received = &connection->received;
    received->size -= size;
    if (size > 0)
        memmove(received->data, received->data + size, received->size);
}

void connections_wait(Connection *const *connections, size_t count, double seconds) {
    struct pollfd polled[CONNECTIONS_MAX];
    for (size_t i = 0; i < count; i++)
        polled[i] = (struct pollfd){connections[i] ? connections[i]->socket : -1, POLLIN};
    if (is_interrupted || seconds <= 0)
        return;
    if (count > 0)
        poll(polled, (unsigned)count, (int)ceil(1000 * seconds));
    else /* the census pauses for less than a millisecond */
        nanosleep(&(struct timespec){(time_t)seconds, (long)(1e9 * fmod(seconds, 1))}, NULL);
}
