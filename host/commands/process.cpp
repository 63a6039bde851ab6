#include "host/commands/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <memory>

#include "host/base/error.h"

namespace keyfold {
namespace {

Names environment_with(const Variables& variables) {
  Names entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!variables.contains(std::string(text.substr(0, text.find('='))))) entries.emplace_back(text);
  }
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> pointers_to(Names& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

// All that posix_spawn() is to do before the program starts.
class SpawnPlan {
 public:
  SpawnPlan(const std::string& directory, pid_t group) {
    posix_spawn_file_actions_init(&actions_);
    if (!directory.empty()) posix_spawn_file_actions_addchdir_np(&actions_, directory.c_str());
    // keyfold ignores these, and a program would inherit that.
    sigset_t ignored;
    sigemptyset(&ignored);
    sigaddset(&ignored, SIGPIPE);
    sigaddset(&ignored, SIGXFSZ);
    posix_spawnattr_init(&attributes_);
    posix_spawnattr_setsigdefault(&attributes_, &ignored);
    posix_spawnattr_setpgroup(&attributes_, group);
    posix_spawnattr_setflags(&attributes_, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
  }
  SpawnPlan(const SpawnPlan&) = delete;
  SpawnPlan& operator=(const SpawnPlan&) = delete;
  ~SpawnPlan() {
    posix_spawn_file_actions_destroy(&actions_);
    posix_spawnattr_destroy(&attributes_);
  }

  // Returns this process's end.
  File add_pipe(int stream, const std::string& title) {
    constexpr int kPipeBytes = 512 << 10;
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw errno_error("make a pipe for", title);
    if (stream == STDIN_FILENO) std::swap(ends[0], ends[1]);
    File ours(ends[0], title);
    posix_spawn_file_actions_adddup2(&actions_, theirs_.emplace_back(ends[1], title).descriptor(), stream);
    fcntl(ours.descriptor(), F_SETFL, O_NONBLOCK);
    if (stream != STDERR_FILENO) fcntl(ours.descriptor(), F_SETPIPE_SZ, kPipeBytes);  // A refusal only costs time.
    return ours;
  }

  // Returns an errno, or 0.
  int spawn(Names arguments, Names& environment, pid_t& id) {
    return posix_spawn(&id, arguments[0].c_str(), &actions_, &attributes_, pointers_to(arguments).data(),
                       pointers_to(environment).data());
  }

 private:
  posix_spawn_file_actions_t actions_{};
  posix_spawnattr_t attributes_{};
  std::vector<File> theirs_;
};

}  // namespace

Process::Process(const Invocation& invocation, pid_t group, Errors errors_go) {
  SpawnPlan plan(invocation.directory, group);
  input = plan.add_pipe(STDIN_FILENO, invocation.title);
  output = plan.add_pipe(STDOUT_FILENO, invocation.title);
  if (errors_go == Errors::kPiped) errors = plan.add_pipe(STDERR_FILENO, invocation.title);
  Names environment = environment_with(invocation.variables);
  Names arguments = invocation.arguments;
  int failure = plan.spawn(arguments, environment, id_);
  if (failure == ENOEXEC) {  // A script without a #! line.
    arguments.insert(arguments.begin(), "/bin/sh");
    failure = plan.spawn(arguments, environment, id_);
  }
  if (failure == ENOENT && access(arguments[0].c_str(), F_OK) == 0)
    throw data_error("cannot start {}: its #! line names no program that exists, or ends in CR", invocation.title);
  errno = failure;
  if (failure != 0) throw errno_error("start", invocation.title);
}

Process::~Process() {
  if (status_) return;
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

std::optional<int> Process::status_if_ended() { return reap(WNOHANG); }

std::optional<int> Process::reap(int options) {
  if (status_) return status_;
  int status = 0;
  const pid_t ended = waitpid(id_, &status, options);
  if (ended < 0) throw errno_error("wait for", "a command");
  if (ended > 0) status_ = status;
  return status_;
}

}  // namespace keyfold
