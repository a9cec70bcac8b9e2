/* Preloaded, it lets a hook see and fail each call by which a process changes a file.
 * The hook returns 0 to let the call through, or the errno that the call then fails with. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

typedef int hook_t(const char *call, int fd, const char *path, const void *data, long size, long at);

static hook_t *hook;
static __thread int inside_hook;

void set_hook(hook_t *given) { hook = given; }

static int fails(const char *call, int fd, const char *path, const void *data, long size, long at) {
    if (!hook || inside_hook) return 0;
    int before = errno;
    inside_hook = 1;
    int error = hook(call, fd, path, data, size, at);
    inside_hook = 0;
    errno = error ? error : before;
    return error;
}

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

ssize_t write(int fd, const void *data, size_t size) {
    return fails("write", fd, 0, data, size, -1) ? -1 : REAL(write)(fd, data, size);
}
ssize_t pwrite(int fd, const void *data, size_t size, off_t at) {
    return fails("write", fd, 0, data, size, at) ? -1 : REAL(pwrite)(fd, data, size, at);
}
ssize_t pwrite64(int fd, const void *data, size_t size, off64_t at) {
    return fails("write", fd, 0, data, size, at) ? -1 : REAL(pwrite64)(fd, data, size, at);
}
int ftruncate(int fd, off_t at) {
    return fails("truncate", fd, 0, 0, 0, at) ? -1 : REAL(ftruncate)(fd, at);
}
int ftruncate64(int fd, off64_t at) {
    return fails("truncate", fd, 0, 0, 0, at) ? -1 : REAL(ftruncate64)(fd, at);
}
int fsync(int fd) { return fails("sync", fd, 0, 0, 0, 0) ? -1 : REAL(fsync)(fd); }
int fdatasync(int fd) { return fails("sync", fd, 0, 0, 0, 0) ? -1 : REAL(fdatasync)(fd); }
int unlink(const char *path) { return fails("unlink", -1, path, 0, 0, 0) ? -1 : REAL(unlink)(path); }
int mkdir(const char *path, mode_t mode) {
    return fails("create", -1, path, 0, 0, 0) ? -1 : REAL(mkdir)(path, mode);
}
int link(const char *from, const char *to) {
    return fails("create", -1, to, 0, 0, 0) ? -1 : REAL(link)(from, to);
}
int rename(const char *from, const char *to) {
    return fails("rename", -1, to, 0, 0, 0) ? -1 : REAL(rename)(from, to);
}
int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    if (flags & O_CREAT && fails("create", -1, path, 0, 0, 0)) return -1;
    return REAL(open64)(path, flags, mode);
}
