#include "command/capture/capture.h"

bool capture_take(const Question *question, const char *url, Buffer *text) {
    Job *job = question->job;
    Address address;
    if (!address_parse(job, url, &address))
        return false;
    address.cacert = question->cacert;
    address.cert = question->cert;
    if ((address.cacert || address.cert) && !address.has_tls)
        return job_fail(job, "--cacert and --cert are for TLS; begin the URL with rediss://");
    Recording *recording = recording_create(job);
    if (!recording)
        return false;
    interrupt_catch(true);
    const bool is_whole = (address.is_memcached ? capture_memcached : capture_redis)(
        recording, &address, question->seconds);
    interrupt_catch(false);
    if (interrupt_came())
        recording_lacks(recording, "The capture was interrupted.");
    recording->job = text->job;
    return (is_whole || recording->census.size > 0) && recording_write(recording, is_whole, text) &&
           is_whole;
}
