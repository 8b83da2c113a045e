// Times each launch, and saves one of each kernel with its data, under the folder that KTUNE_CAPTURE names.
//
// A kernel gets a folder, with `original.cl`, a file for each argument and `launch`, which has a line for each fact.
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "opencl.h"

#define MAX_LAUNCH_BYTES ((size_t)1 << 30)
#define MAX_CAPTURED_BYTES ((size_t)4 << 30)

typedef struct Observed {
    struct Observed *next;
    Object program, device;
    char *name, folder[PATH_MAX];
    // The facts that never change, and those of the launch that was saved.
    char *lasting, *saved;
    const char *obstacle;
    size_t launches, bytes;
    double seconds;
    // Of the largest launch that was looked at, and of the one that was saved if it changed its data.
    double most_items, saved_items;
    pid_t process;
} Observed;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Observed *all;
static size_t count, captured_bytes;

// Empty if the driver has no answer.
static char *text_of(Object object, int entry, uint32_t name) {
    size_t bytes = 0;
    if (!object || DRIVER(object, GetInfo, entry)(object, name, 0, NULL, &bytes)) bytes = 0;
    char *text = calloc(bytes + 1, 1);
    if (!text) abort();
    if (bytes) DRIVER(object, GetInfo, entry)(object, name, bytes, text, NULL);
    return text;
}

static Object object_of(Object object, int entry, uint32_t name) {
    Object found = NULL;
    return DRIVER(object, GetInfo, entry)(object, name, sizeof found, &found, NULL) ? NULL : found;
}

static FILE *create(const Observed *seen, const char *name) {
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/%s", seen->folder, name);
    return fopen(path, "wb");
}

static bool save(const Observed *seen, const char *name, const void *data, size_t bytes) {
    FILE *file = create(seen, name);
    bool is_whole = file && fwrite(data, 1, bytes, file) == bytes;
    return file && fclose(file) == 0 && is_whole;
}

// Writes a fact, and frees its text.
static void state(FILE *facts, const char *name, char *text) {
    if (!text) abort();
    for (char *end = text; (end = strpbrk(end, "\r\n"));) *end = ' ';
    fprintf(facts, "%s %s\n", name, text);
    free(text);
}

static void introduce(Observed *seen) {
    // Held for good, so that its address names no other program.
    DRIVER(seen->program, Act, RetainProgram)(seen->program);
    seen->process = getpid();
    snprintf(seen->folder, sizeof seen->folder, "%s/opencl-%ld-%zu", getenv("KTUNE_CAPTURE"), (long)seen->process, ++count);
    mkdir(seen->folder, 0700);
    char *source = text_of(seen->program, GetProgramInfo, PROGRAM_SOURCE), directory[PATH_MAX];
    save(seen, "original.cl", source, strlen(source));
    free(source);
    size_t bytes;
    FILE *facts = open_memstream(&seen->lasting, &bytes);
    if (!facts) abort();
    fprintf(facts, "api opencl\nname %s\nsource_name %s\n", seen->name, seen->name);
    state(facts, "device", text_of(seen->device, GetDeviceInfo, DEVICE_NAME));
    state(facts, "platform", text_of(object_of(seen->device, GetDeviceInfo, DEVICE_PLATFORM), GetPlatformInfo, PLATFORM_NAME));
    const char *options = argument_of(seen->program, OPTIONS).value;
    if (options) state(facts, "options", strdup(options));
    if (getcwd(directory, sizeof directory)) fprintf(facts, "directory %s\n", directory);
    fclose(facts);
}

static Observed *record_of(const Launch *launch) {
    Object program = object_of(launch->kernel, GetKernelInfo, KERNEL_PROGRAM), device = object_of(launch->queue, GetCommandQueueInfo, QUEUE_DEVICE);
    if (!program || !device) return NULL;
    char *name = text_of(launch->kernel, GetKernelInfo, KERNEL_FUNCTION_NAME);
    Observed *seen = all;
    while (seen && (seen->program != program || seen->device != device || strcmp(seen->name, name))) seen = seen->next;
    if (seen || !(seen = malloc(sizeof *seen))) return free(name), seen;
    *seen = (Observed){.next = all, .program = program, .device = device, .name = name, .obstacle = "its launches are empty"};
    introduce(all = seen);
    return seen;
}

static size_t length_of(Argument argument) {
    size_t bytes = 0;
    Object buffer = argument.kind == BUFFER ? *(Object *)argument.value : NULL;
    if (buffer) DRIVER(buffer, GetInfo, GetMemObjectInfo)(buffer, MEM_SIZE, sizeof bytes, &bytes, NULL);
    return bytes;
}

// Where an argument lies in its buffer, or in that one's parent. Empty if it is no buffer.
typedef struct {
    Object whole;
    size_t start, end;
} Extent;

static Extent extent_of(Argument argument) {
    if (argument.kind != BUFFER) return (Extent){NULL, 0, 0};
    Object buffer = *(Object *)argument.value, parent = object_of(buffer, GetMemObjectInfo, MEM_PARENT);
    size_t start = 0;
    if (parent) DRIVER(buffer, GetInfo, GetMemObjectInfo)(buffer, MEM_OFFSET, sizeof start, &start, NULL);
    return (Extent){parent ? parent : buffer, start, start + length_of(argument)};
}

static bool has_aliases(Object kernel, uint32_t arguments) {
    for (uint32_t later = 1; later < arguments; ++later)
        for (uint32_t earlier = 0; earlier < later; ++earlier) {
            Extent a = extent_of(argument_of(kernel, earlier)), b = extent_of(argument_of(kernel, later));
            if (a.whole == b.whole && a.start < b.end && b.start < a.end) return true;
        }
    return false;
}

// Null if it cannot be read.
static void *contents_of(Object queue, Argument buffer) {
    typedef int Read(Object, Object, uint32_t, size_t, size_t, void *, uint32_t, const Object *, Object *);
    void *copy = malloc(length_of(buffer));
    if (copy && !DRIVER(queue, Read, EnqueueReadBuffer)(queue, *(Object *)buffer.value, true, 0, length_of(buffer), copy, 0, NULL, NULL)) return copy;
    return free(copy), NULL;
}

// A launch's buffers before it ran, by the index of their argument.
typedef struct {
    uint32_t arguments;
    size_t bytes;
    void **contents;
} Snapshot;

// Gives what stands in the way, if anything does.
static const char *take(Snapshot *taken, const Observed *seen, const Launch *launch) {
    DRIVER(launch->kernel, GetInfo, GetKernelInfo)(launch->kernel, KERNEL_NUM_ARGS, sizeof taken->arguments, &taken->arguments, NULL);
    if (!(taken->contents = calloc(taken->arguments + 1, sizeof *taken->contents))) abort();
    for (uint32_t axis = 0; axis < launch->axes; ++axis) {
        if (launch->offset && launch->offset[axis]) return "its launch has a global offset";
        if (launch->local && launch->local[axis] && launch->global[axis] % launch->local[axis]) return "its work-groups differ in size";
    }
    for (uint32_t index = 0; index < taken->arguments; ++index) {
        Argument argument = argument_of(launch->kernel, index);
        if (argument.kind == UNKNOWN) return "an argument is in shared virtual memory, or was set on another copy of the kernel";
        taken->bytes += length_of(argument);
    }
    if (taken->bytes > MAX_LAUNCH_BYTES || captured_bytes - seen->bytes + taken->bytes > MAX_CAPTURED_BYTES) return "its data passes the limit of 1 GiB a launch, or 4 GiB in all";
    for (uint32_t index = 0; index < taken->arguments; ++index) {
        Argument argument = argument_of(launch->kernel, index);
        if (argument.kind == BUFFER && !(taken->contents[index] = contents_of(launch->queue, argument))) return "a buffer is closed to the host";
    }
    return "";
}

static bool has_changed(const Snapshot *taken, const Launch *launch) {
    bool is_changed = false;
    for (uint32_t index = 0; index < taken->arguments && !is_changed; ++index) {
        Argument argument = argument_of(launch->kernel, index);
        void *after = taken->contents[index] ? contents_of(launch->queue, argument) : NULL;
        is_changed = after && memcmp(after, taken->contents[index], length_of(argument));
        free(after);
    }
    return is_changed;
}

// Gives what stands in the way, if anything does.
static const char *keep(const Snapshot *taken, Observed *seen, const Launch *launch) {
    captured_bytes += taken->bytes - seen->bytes, seen->bytes = taken->bytes;
    size_t bytes;
    free(seen->saved);
    FILE *facts = open_memstream(&seen->saved, &bytes);
    if (!facts) abort();
    fputs("global", facts);
    for (uint32_t axis = 0; axis < launch->axes; ++axis) fprintf(facts, " %zu", launch->global[axis]);
    fputs("\nlocal", facts);
    for (uint32_t axis = 0; launch->local && axis < launch->axes; ++axis) fprintf(facts, " %zu", launch->local[axis]);
    fprintf(facts, "\naliased %d\nkinds", has_aliases(launch->kernel, taken->arguments));
    bool is_whole = true;
    for (uint32_t index = 0; index < taken->arguments; ++index) {
        Argument argument = argument_of(launch->kernel, index);
        char name[16];
        snprintf(name, sizeof name, "%u", index);
        is_whole &= argument.kind == BUFFER  ? save(seen, name, taken->contents[index], length_of(argument))
                    : argument.kind == LOCAL ? save(seen, name, &argument.bytes, sizeof argument.bytes)
                                             : save(seen, name, argument.value, argument.bytes);
        fputs(argument.kind == BUFFER ? " buffer" : argument.kind == LOCAL ? " local" : " value", facts);
    }
    fclose(facts);
    return is_whole ? "" : "its data could not be written; is the temporary folder full?";
}

static void write_facts(const Observed *seen) {
    FILE *file = create(seen, "launch");
    if (!file) return;
    fprintf(file, "%slaunches %zu\nmicroseconds %.0f\nobstacle %s\n%s\n", seen->lasting, seen->launches, seen->seconds * 1e6, seen->obstacle, seen->saved ? seen->saved : "");
    fclose(file);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static int run(const Launch *launch, Enqueue *enqueue) {
    return enqueue(launch->queue, launch->kernel, launch->axes, launch->offset, launch->global, launch->local, launch->wait_count, launch->waits, launch->event);
}

// PoCL compiles a kernel between a launch's submission and its start. An application's queue may have no timer, so the
// launch's state is watched, and `start` moves past a long wait.
static int run_compiling(const Launch *launch, Enqueue *enqueue, double *start) {
    const double least_compile_time = 0.002;
    const int running = 1;
    Object own = NULL;
    Launch watched = *launch;
    if (!watched.event) watched.event = &own;
    int status = run(&watched, enqueue), state = 0;
    if (status) return status;
    Object event = *watched.event;
    DRIVER(launch->queue, Act, Flush)(launch->queue);
    double waiting = *start;
    while (!DRIVER(event, GetInfo, GetEventInfo)(event, EVENT_STATUS, sizeof state, &state, NULL) && state > running) waiting = now(), sched_yield();
    if (waiting - *start > least_compile_time) *start = waiting;
    if (own) DRIVER(own, Act, ReleaseEvent)(own);
    return 0;
}

static int run_observed(Observed *seen, const Launch *launch, Enqueue *enqueue) {
    typedef int Wait(uint32_t, const Object *);
    if (launch->wait_count) DRIVER(launch->queue, Wait, WaitForEvents)(launch->wait_count, launch->waits);
    DRIVER(launch->queue, Act, Finish)(launch->queue);
    double items = 1;
    for (uint32_t axis = 0; axis < launch->axes; ++axis) items *= (double)launch->global[axis];
    // The first launches often see little or empty data, so each fourfold of their number or their size is looked at.
    ++seen->launches;
    const bool is_fourfold = __builtin_popcountll(seen->launches) == 1 && __builtin_ctzll(seen->launches) % 2 == 0;
    const bool lacks_telling_launch = items > 0 && seen->saved_items == 0 && seen->launches <= 16;
    const bool is_due = lacks_telling_launch || (is_fourfold && 2 * items > seen->saved_items) || (items > 0 && items >= 4 * seen->most_items);
    Snapshot taken = {0};
    const char *obstacle = is_due ? take(&taken, seen, launch) : "";
    double start = now();
    const bool is_pocl = strstr(seen->lasting, "\nplatform Portable Computing Language\n");
    int status = is_pocl ? run_compiling(launch, enqueue, &start) : run(launch, enqueue);
    DRIVER(launch->queue, Act, Finish)(launch->queue);
    // Some drivers compile at the first launch, so the second stands for both.
    seen->seconds = seen->launches == 2 ? 2 * (now() - start) : seen->seconds + now() - start;
    if (is_due) {
        if (status) obstacle = "the driver refused its launch";
        // A launch that repeats an earlier one changes nothing, so it could not tell a wrong variant.
        bool is_telling = !*obstacle && has_changed(&taken, launch);
        if (is_telling || *seen->obstacle) seen->obstacle = *obstacle ? obstacle : keep(&taken, seen, launch), seen->saved_items = is_telling ? items : 0;
        if (items > seen->most_items) seen->most_items = items;
        for (uint32_t index = 0; index < taken.arguments; ++index) free(taken.contents[index]);
        free(taken.contents);
    }
    // A program may end without its exit handlers.
    if (is_due || is_fourfold) write_facts(seen);
    return status;
}

int observe(const Launch *launch, Enqueue *enqueue) {
    // A driver's thread may launch from a callback while another waits here for it, so that launch goes unseen.
    if (pthread_mutex_trylock(&lock)) return run(launch, enqueue);
    Observed *seen = record_of(launch);
    int status = seen ? run_observed(seen, launch, enqueue) : run(launch, enqueue);
    pthread_mutex_unlock(&lock);
    return status;
}

__attribute__((destructor)) static void finish(void) {
    if (pthread_mutex_trylock(&lock)) return;
    for (const Observed *seen = all; seen; seen = seen->next)
        if (seen->process == getpid()) write_facts(seen);
    pthread_mutex_unlock(&lock);
}
