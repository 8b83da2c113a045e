// Tries work in a child process, where a crash does the program no harm.
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime.h"

namespace kport {

// The child lacks the driver's threads and may wait for one. It is given up after this long without processor time.
constexpr int MAX_IDLE_MILLISECONDS = 1000;

// However the child ends, it must not print, dump core, run the program's handlers or flush the program's files.
static void isolate_child() {
    int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO), dup2(nowhere, STDERR_FILENO);
    const rlimit no_core = {};
    setrlimit(RLIMIT_CORE, &no_core);
    for (int number = 1; number < NSIG; ++number) signal(number, SIG_DFL);
    atexit([] { _exit(1); });
}

static std::pair<time_t, long> processor_time(pid_t process) {
    clockid_t clock;
    timespec time = {};
    if (clock_getcpuclockid(process, &clock) == 0) clock_gettime(clock, &time);
    return {time.tv_sec, time.tv_nsec};
}

// The child writes one byte after each step.
static size_t steps_finished(pid_t child, int from_child, size_t count) {
    size_t finished = 0;
    for (char byte; finished < count;) {
        auto before = processor_time(child);
        pollfd waited = {from_child, POLLIN, 0};
        int ready = poll(&waited, 1, MAX_IDLE_MILLISECONDS);
        if (ready == 0 && processor_time(child) == before) break;
        if (ready > 0 && read(from_child, &byte, 1) != 1) break;
        finished += ready > 0;
    }
    return finished;
}

size_t rehearse(size_t count, const std::function<void(size_t)> &step) {
    int ends[2];
    if (count == 0 || pipe(ends) != 0) return 0;
    pid_t child = fork();
    if (child == 0) {
        isolate_child();
        for (size_t index = 0; index < count; ++index) {
            step(index);
            if (write(ends[1], "", 1) != 1) break;
        }
        _exit(0);
    }
    close(ends[1]);
    size_t finished = child > 0 ? steps_finished(child, ends[0], count) : 0;
    close(ends[0]);
    if (child > 0 && waitpid(child, nullptr, WNOHANG) == 0) kill(child, SIGKILL), waitpid(child, nullptr, 0);
    return finished;
}

} // namespace kport
