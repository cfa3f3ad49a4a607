/* glibc 2.35 gave hypot() a new symbol version, and nothing else that lrubloom calls is newer than
 * 2.34. The linker's --wrap sends each call to the old version, which computes the same value. */
#ifdef __x86_64__
__asm__(".symver old_hypot, hypot@GLIBC_2.2.5");
#else
__asm__(".symver old_hypot, hypot@GLIBC_2.17");
#endif

double old_hypot(double x, double y);
double wrapped_hypot(double x, double y) __asm__("__wrap_hypot");

double wrapped_hypot(double x, double y) {
    return old_hypot(x, y);
}
