/* A wall clock that the rig's client sets, loaded into nginx or Varnish with LD_PRELOAD. An hour's
 * traffic then replays in seconds, and the result does not depend on how busy the machine is.
 *
 * RIG_CLOCK names a folder with the file `clock`, which holds the time in milliseconds as an int64,
 * and the FIFOs `alarm` and `wake`. nginx's cache manager writes to `alarm` the time at which it
 * wants to wake, and sleeps until the client, having reached that time, writes a byte to `wake`. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

static const volatile int64_t *shared_time;
static int64_t skipped; /* how far this process is ahead of the others */
static int alarm_pipe, wake_pipe, is_nginx;

/* When Varnish's expiry thread wants to wake, and what it waits on. */
static _Atomic int64_t expiry_alarm = INT64_MAX;
static pthread_cond_t *expiry_condition;

static __typeof__(clock_gettime) *real_clock_gettime;
static __typeof__(epoll_wait) *real_epoll_wait;
static __typeof__(pthread_cond_timedwait) *real_timedwait;

static int open_part(const char *name) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("RIG_CLOCK"), name);
    return open(path, O_RDWR);
}

/* Another library's constructor may ask the time before this one has run. */
__attribute__((constructor)) static void start(void) {
    if (shared_time)
        return;
    shared_time = mmap(NULL, sizeof *shared_time, PROT_READ, MAP_SHARED, open_part("clock"), 0);
    alarm_pipe = open_part("alarm");
    wake_pipe = open_part("wake");
    is_nginx = strstr(program_invocation_name, "nginx") != NULL;
    real_clock_gettime = dlsym(RTLD_NEXT, "clock_gettime");
    real_epoll_wait = dlsym(RTLD_NEXT, "epoll_wait");
    real_timedwait = dlsym(RTLD_NEXT, "pthread_cond_timedwait");
}

static int64_t milliseconds_now(void) {
    start();
    const int64_t now = *shared_time + skipped;
    if (now > expiry_alarm)
        pthread_cond_signal(expiry_condition);
    return now;
}

int gettimeofday(struct timeval *time, void *zone) {
    (void)zone;
    const int64_t now = milliseconds_now();
    *time = (struct timeval){now / 1000, now % 1000 * 1000};
    return 0;
}

/* nginx's timers follow the monotonic clock. Varnish uses that only to watch its own threads. */
int clock_gettime(clockid_t clock, struct timespec *time) {
    const int64_t now = milliseconds_now();
    if (!is_nginx && clock != CLOCK_REALTIME)
        return real_clock_gettime(clock, time);
    *time = (struct timespec){now / 1000, now % 1000 * 1000000};
    return 0;
}

/* nginx's cache loader skips the minute that it would wait, in which the cache counts as cold. */
int epoll_wait(int epoll, struct epoll_event *events, int count, int timeout) {
    if (strstr(program_invocation_name, "cache manager")) {
        const int64_t alarm = milliseconds_now() + (timeout < 0 ? 1000 : timeout);
        char byte;
        if (write(alarm_pipe, &alarm, sizeof alarm) < 0 || read(wake_pipe, &byte, 1) < 0)
            return -1;
        timeout = 0;
    } else if (strstr(program_invocation_name, "cache loader") && timeout > 0) {
        skipped += timeout;
        timeout = 0;
    }
    return real_epoll_wait(epoll, events, count, timeout);
}

/* A wait lasts as long as it would have on the real clock. The expiry thread's is cut short by the
 * first thread to see that its time has come. */
int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                           const struct timespec *until) {
    const int64_t alarm = until->tv_sec * 1000 + until->tv_nsec / 1000000;
    const int64_t now = milliseconds_now();
    struct timespec deadline;
    real_clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += alarm > now ? (alarm - now) / 1000 + 1 : 1;
    char thread[16] = "";
    pthread_getname_np(pthread_self(), thread, sizeof thread);
    if (strcmp(thread, "cache-exp") != 0)
        return real_timedwait(condition, mutex, &deadline);
    expiry_condition = condition;
    expiry_alarm = alarm;
    const int result = real_timedwait(condition, mutex, &deadline);
    expiry_alarm = INT64_MAX;
    return result;
}
