/* What the page's script and this module ask of each other. bindings/web/engine.js is the other
 * side. Text is UTF-8 and ends in a NUL, and a position in a file is a double. */
#ifndef LRUBLOOM_WEB_PLATFORM_H
#define LRUBLOOM_WEB_PLATFORM_H

#include <stddef.h>
#include <stdint.h>

#define IMPORTED(name) __attribute__((import_module("page"), import_name(#name))) name
#define EXPORTED(name) __attribute__((export_name(#name))) name

/* A handle on one of the files that the user gave, or -1. */
int IMPORTED(page_open)(const char *name);
double IMPORTED(page_size)(int file);
void IMPORTED(page_seek)(int file, double position);

/* Reads from `position`, or if that is -1 on from the last such read. Returns the count, or -1. */
int IMPORTED(page_read)(int file, double position, uint8_t *to, size_t size);

double IMPORTED(page_seconds)(void);

/* `share` is -1 if the length of the stage is unknown. */
void IMPORTED(page_progress)(const char *stage, double share);

/* Takes the reply to the call that is under way, which is JSON. */
void IMPORTED(page_reply)(const uint8_t *text, size_t size);

#endif
