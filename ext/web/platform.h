/* What JavaScript and this module ask of each other. bindings/web/engine.js is the other side.
 * Text is UTF-8 and ends in a NUL, a position in a file is a double, and a call that fails returns
 * an errno below zero. */
#ifndef LRUBLOOM_WEB_PLATFORM_H
#define LRUBLOOM_WEB_PLATFORM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define IMPORTED(name) __attribute__((import_module("js"), import_name(#name))) name
#define EXPORTED(name) __attribute__((export_name(#name))) name

typedef enum PathKind { PATH_MISSING, PATH_REGULAR, PATH_FOLDER, PATH_OTHER } PathKind;
PathKind IMPORTED(js_kind)(const char *path);

int IMPORTED(js_open)(const char *path);
void IMPORTED(js_close)(int file);
double IMPORTED(js_size)(int file);
void IMPORTED(js_seek)(int file, double position);

/* Reads from `position`, or if that is -1 on from the last such read. Returns the count. */
int IMPORTED(js_read)(int file, double position, uint8_t *to, size_t size);

double IMPORTED(js_seconds)(void);

/* `share` is -1 if the length of the stage is unknown. An empty stage takes the bar away. */
void IMPORTED(js_progress)(const char *stage, double share);

/* Takes the reply to the page's call that is under way, which is JSON. */
void IMPORTED(js_reply)(const uint8_t *text, size_t size);

/* The rest are for the command. The first two return text from malloc(), or NULL. */

/* The names in a folder, each followed by a slash. */
char *IMPORTED(js_list)(const char *folder);

/* The path from the root, with slashes on Windows too. */
char *IMPORTED(js_absolute)(const char *path);

/* As replacement_add() and replacement_commit(). */
int IMPORTED(js_draft)(const char *path, const uint8_t *text, size_t size);
int IMPORTED(js_commit)(void);

#endif
