/* Debian compiles libbz2.a and libjansson.a for executables, so on x86-64 they cannot reach the C
 * library's stdin, stdout and stderr from a shared library. The linker's --wrap points them at
 * these copies instead. */
#include <stdio.h>

extern FILE *real_stdin __asm__("__real_stdin");
extern FILE *real_stdout __asm__("__real_stdout");
extern FILE *real_stderr __asm__("__real_stderr");

FILE *copied_stdin __asm__("__wrap_stdin");
FILE *copied_stdout __asm__("__wrap_stdout");
FILE *copied_stderr __asm__("__wrap_stderr");

__attribute__((constructor)) static void copy_streams(void) {
    copied_stdin = real_stdin;
    copied_stdout = real_stdout;
    copied_stderr = real_stderr;
}
