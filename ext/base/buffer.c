#include "base/buffer.h"

#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>

uint8_t *buffer_extend(Buffer *buffer, size_t size) {
    if (!job_ok(buffer->job))
        return NULL;
    /* One byte is kept spare for a NUL. */
    uint64_t needed = (uint64_t)buffer->size + size + 1;
    uint8_t *data = memory_reserve(buffer->job, buffer->data, &buffer->capacity, needed, 1);
    if (!data)
        return NULL;
    buffer->data = data;
    buffer->size += size;
    return data + buffer->size - size;
}

void buffer_append(Buffer *buffer, Bytes bytes) {
    uint8_t *at = buffer_extend(buffer, bytes.size);
    if (at && bytes.size > 0)
        memcpy(at, bytes.data, bytes.size);
}

void buffer_append_text(Buffer *buffer, const char *text) {
    buffer_append(buffer, bytes_of_text(text));
}

void buffer_append_byte(Buffer *buffer, uint8_t byte) {
    buffer_append(buffer, (Bytes){&byte, 1});
}

void buffer_append_varint(Buffer *buffer, uint64_t value) {
    uint8_t varint[VARINT_SIZE_MAX];
    buffer_append(buffer, (Bytes){varint, store_varint(varint, value)});
}

void buffer_append_printable(Buffer *buffer, Bytes bytes) {
    while (bytes.size > 0) {
        size_t size = bytes_printable_size(bytes);
        if (size > 0)
            buffer_append(buffer, (Bytes){bytes.data, size});
        else
            buffer_printf(buffer, "\\x%02x", bytes.data[0]);
        bytes = bytes_after(bytes, max_size(size, 1));
    }
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *at = (char *)buffer_extend(buffer, size);
    if (!at)
        return;
    va_start(arguments, format);
    vsnprintf(at, size + 1, format, arguments);
    va_end(arguments);
}

const char *buffer_text(Buffer *buffer) {
    uint8_t *end = buffer_extend(buffer, 0);
    if (!end)
        return "";
    *end = '\0';
    return (const char *)buffer->data;
}
