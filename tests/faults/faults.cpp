// Preloaded into keyfold to disturb its Nth call of one kind, counted from main().
//
// FAULT="KIND N ACTION"
//   KIND    read, spill-read, write, sync, rename, open (also makes directories), file (any of those), malloc or mmap
//   ACTION  fail, keep-failing (every later call too), flip (one bit of what was read), or stop (by SIGSTOP)
// FAULT_PLAIN_RENAME=1 refuses renameat2's flags, as NFS does.
// FAULT_LOCAL_LOCKS=directories grants every lock on a directory, as NFS does to a process on another node, and
// FAULT_LOCAL_LOCKS=all every lock, as a filesystem does that is mounted without shared locks.
//
// "[fault]" on standard error says that the Nth call came.
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#define REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

namespace {

std::string_view wanted_kind;
std::string_view action;
long wanted_call = 0;
std::atomic<long> calls = 0;

// Counts a call, and says whether it is to go wrong.
bool strikes(std::string_view kind) {
  const bool is_file_call = kind != "malloc" && kind != "mmap";
  if (kind != wanted_kind && !(is_file_call && wanted_kind == "file")) return false;
  const long call = ++calls;
  if (call != wanted_call) return call > wanted_call && action == "keep-failing";
  static_cast<void>(std::fputs("[fault]\n", stderr));
  if (action == "stop") static_cast<void>(std::raise(SIGSTOP));
  return action != "stop";
}

bool fails(std::string_view kind, int code) {
  if (!strikes(kind)) return false;
  errno = code;
  return true;
}

bool is_nameless(int descriptor) {
  struct stat status{};
  return fstat(descriptor, &status) == 0 && status.st_nlink == 0;
}

using Main = int (*)(int, char**, char**);
Main real_main = nullptr;

int arm_and_run(int argc, char** argv, char** environment) {
  if (const char* const fault = std::getenv("FAULT")) {
    const std::string_view text = fault;
    wanted_call = std::strtol(fault + text.find(' '), nullptr, 10);
    action = text.substr(text.rfind(' ') + 1);
    wanted_kind = text.substr(0, text.find(' '));
  }
  return real_main(argc, argv, environment);
}

}  // namespace

// NOLINTBEGIN: these names and signatures are the C library's.
extern "C" {

void* __libc_malloc(size_t size);

int __libc_start_main(Main main, int argc, char** argv, void* init, void* fini, void* loader_fini, void* stack_end) {
  real_main = main;
  return REAL(__libc_start_main)(arm_and_run, argc, argv, init, fini, loader_fini, stack_end);
}

void* malloc(size_t size) noexcept { return fails("malloc", ENOMEM) ? nullptr : __libc_malloc(size); }

void* mmap(void* address, size_t size, int protection, int flags, int descriptor, off_t offset) noexcept {
  return fails("mmap", ENOMEM) ? MAP_FAILED : REAL(mmap)(address, size, protection, flags, descriptor, offset);
}

ssize_t read(int descriptor, void* data, size_t size) {
  return fails("read", EIO) ? -1 : REAL(read)(descriptor, data, size);
}

ssize_t pread(int descriptor, void* data, size_t size, off_t offset) {
  if (fails("read", EIO)) return -1;
  const ssize_t count = REAL(pread)(descriptor, data, size, offset);
  if (action == "flip" && count > 0 && is_nameless(descriptor) && strikes("spill-read")) {
    static_cast<char*>(data)[wanted_call * 7919 % count] ^= static_cast<char>(1 << wanted_call % 8);
  }
  return count;
}

ssize_t write(int descriptor, const void* data, size_t size) {
  return fails("write", ENOSPC) ? -1 : REAL(write)(descriptor, data, size);
}

ssize_t pwrite(int descriptor, const void* data, size_t size, off_t offset) {
  return fails("write", ENOSPC) ? -1 : REAL(pwrite)(descriptor, data, size, offset);
}

int fsync(int descriptor) { return fails("sync", EIO) ? -1 : REAL(fsync)(descriptor); }

int renameat2(int from_directory, const char* from, int to_directory, const char* to, unsigned flags) noexcept {
  if (flags != 0 && std::getenv("FAULT_PLAIN_RENAME") != nullptr) {
    errno = EINVAL;
    return -1;
  }
  return fails("rename", EIO) ? -1 : REAL(renameat2)(from_directory, from, to_directory, to, flags);
}

int flock(int descriptor, int operation) noexcept {
  const char* const local = std::getenv("FAULT_LOCAL_LOCKS");
  struct stat status{};
  const bool is_directory = fstat(descriptor, &status) == 0 && S_ISDIR(status.st_mode);
  if (local != nullptr && (is_directory || std::string_view(local) == "all")) return 0;
  return REAL(flock)(descriptor, operation);
}

int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return fails("open", ENFILE) ? -1 : REAL(open)(path, flags, mode);
}

int mkdir(const char* path, mode_t mode) noexcept { return fails("open", ENFILE) ? -1 : REAL(mkdir)(path, mode); }

char* mkdtemp(char* pattern) noexcept { return fails("open", ENFILE) ? nullptr : REAL(mkdtemp)(pattern); }
}
// NOLINTEND
