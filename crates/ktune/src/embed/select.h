/* What the kernels share: the tables' types, and the fall-back order of ktune-runtime. */
#ifndef KTUNE_SELECT_2
#define KTUNE_SELECT_2

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What the tuned device shares with the one that runs the kernel, closest first. */
typedef enum {
    KTUNE_DEVICE_AND_DRIVER,
    KTUNE_DEVICE,
    KTUNE_ARCHITECTURE,
    KTUNE_VENDOR_AND_KIND,
    KTUNE_BEST_ACROSS_DEVICES
} ktune_match;

typedef enum { KTUNE_OK, KTUNE_NO_VARIANT, KTUNE_BAD_ARGUMENT, KTUNE_DRIVER_FAILED } ktune_status;

/* From here on, names that end in an underscore are internal. */

/* One step of a postfix formula: 'n'umber, 's'ize, '?' or an operator. A 0 ends the formula. */
typedef struct { char what; double number; } ktune_step_;
typedef struct { const char *vendor, *name, *architecture, *kind, *platform, *driver; } ktune_device_;
typedef struct { const ktune_step_ *holds; const char *otherwise; } ktune_requirement_;
/* One of the application's arguments: a 'b'uffer or a 's'calar, with its bytes or expected value. */
typedef struct { char what; const char *name; const ktune_step_ *formula; } ktune_slot_;
/* A kernel parameter's value: the 'p'assed argument with this number, 'l'ocal memory, or that number of bytes which
   are 'c'onstant or hold a formula's value as a signed 'i'nteger, 'u'nsigned or 'f'loat. */
typedef struct { char what; size_t number; const ktune_step_ *formula; const unsigned char *bytes; } ktune_binding_;
typedef struct {
    const char *name, *entry;
    const ktune_binding_ *bindings;
    const ktune_step_ *global[3], *shared_bytes;
    size_t local[3];
} ktune_launch_;
typedef struct { unsigned dimensions; size_t global[3], local[3], shared_bytes; } ktune_shape_;
typedef struct { const unsigned char *bytes; size_t length; uint32_t crc32; } ktune_blob_;
typedef struct { const void *value; size_t size; double measure; } ktune_argument_;

/* Each list ends with an entry of zeros. */
typedef struct {
    const char *description;
    ktune_device_ device;
    const ktune_device_ *misbehaved_on;
    const double *size;
    const char *const *params, *const *options;
    const ktune_requirement_ *requirements;
    const ktune_slot_ *slots;
    const ktune_launch_ *launches;
    ktune_blob_ source, binary;
} ktune_variant_;

enum { KTUNE_MOST_SIZES_ = 32, KTUNE_MOST_SLOTS_ = 128, KTUNE_MOST_LAUNCHES_ = 64, KTUNE_DEEPEST_FORMULA_ = 512 };

typedef struct {
    /* After loading, what was chosen and why. After a failure, what went wrong. */
    char message[4096];
    ktune_match matched;
    int is_from_binary;
    /* In work-items, also on CUDA. `local` is zero if the driver chooses. A pipeline gives its first launch. */
    unsigned dimensions;
    size_t global[3], local[3];

    const ktune_variant_ *variant_;
    ktune_shape_ shapes_[KTUNE_MOST_LAUNCHES_];
    double size_[KTUNE_MOST_SIZES_], values_[KTUNE_MOST_SLOTS_];
} ktune_choice;

/* A tuning parameter's value, or NULL. */
static inline const char *ktune_param(const ktune_choice *choice, const char *name) {
    for (const char *const *pair = choice->variant_ ? choice->variant_->params : NULL; pair && *pair; pair += 2)
        if (!strcmp(pair[0], name)) return pair[1];
    return NULL;
}

/* The least size of a buffer argument, which can depend on the variant. */
static inline size_t ktune_buffer_bytes(const ktune_choice *choice, const char *name) {
    for (int i = 0; choice->variant_ && choice->variant_->slots[i].what; i++)
        if (choice->variant_->slots[i].what == 'b' && !strcmp(choice->variant_->slots[i].name, name))
            return (size_t)choice->values_[i];
    return 0;
}

/* Appends to a text as long as a choice's message, and returns 0. */
static inline int ktune_say_(char *text, const char *format, ...) {
    size_t used = strlen(text);
    va_list values;
    va_start(values, format);
    vsnprintf(text + used, sizeof ((ktune_choice *)0)->message - used, format, values);
    va_end(values);
    return 0;
}

/* Stands for a division by zero or an overflow; NaN would not survive -ffast-math. */
#define KTUNE_FAULT_ 1e300

static inline int ktune_is_whole_(double x) { return x != KTUNE_FAULT_ && x == (double)(long long)x; }

static inline double ktune_floor_(double a, double b) {
    if (b <= 0 || a / b > 9e15 || a / b < -9e15) return KTUNE_FAULT_;
    double q = ktune_is_whole_(a) && ktune_is_whole_(b) ? (double)((long long)a / (long long)b) : (double)(long long)(a / b);
    return q * b > a ? q - 1 : q;
}

static inline double ktune_apply_(char what, double a, double b) {
    double power = 1;
    if (a == KTUNE_FAULT_ || b == KTUNE_FAULT_) return KTUNE_FAULT_;
    switch (what) {
    case '+': return a + b;
    case '-': return a - b;
    case '*': return a * b;
    case '/': return b == 0 ? KTUNE_FAULT_ : a / b;
    case 'd': return ktune_floor_(a, b);
    case 'u': return -ktune_floor_(-a, b);
    case '%': return b <= 0 ? KTUNE_FAULT_ : a - b * ktune_floor_(a, b);
    case 'm': return a < b ? a : b;
    case 'M': return a > b ? a : b;
    case '=': return a == b;
    case '<': return a < b;
    case 'l': return a <= b;
    default:
        if (!ktune_is_whole_(b) || b < 0 || b > 64) return KTUNE_FAULT_;
        while (b-- > 0) power *= a;
        return power;
    }
}

static inline double ktune_value_(const ktune_step_ *step, const double *size) {
    double stack[KTUNE_DEEPEST_FORMULA_] = {KTUNE_FAULT_}, *top = stack;
    for (; step->what; step++) {
        if (step->what == 'n' || step->what == 's') {
            if (++top == stack + KTUNE_DEEPEST_FORMULA_) return KTUNE_FAULT_;
            *top = step->what == 'n' ? step->number : size[(int)step->number];
        } else if (step->what == '?') {
            top -= 2;
            *top = top[1] == KTUNE_FAULT_ ? top[1] : top[1] != 0 ? top[0] : top[2];
        } else {
            top -= 1;
            *top = ktune_apply_(step->what, top[0], top[1]);
        }
        if (*top >= 9007199254740992.0 || *top <= -9007199254740992.0) *top = KTUNE_FAULT_;
    }
    return *top;
}

static inline int ktune_is_count_(double x) { return ktune_is_whole_(x) && x >= 0 && x < (double)SIZE_MAX / 2; }

/* The bytes of a value that the runtime supplies, in `room` if it is computed. NULL if it does not fit its type.
   Devices are taken to be little-endian, as the host is. */
static inline const void *ktune_supplied_(const ktune_binding_ *binding, const double *size, int64_t *room) {
    if (binding->what == 'c') return binding->bytes;
    double value = ktune_value_(binding->formula, size), span = ktune_apply_('^', 256, (double)binding->number);
    double lowest = binding->what == 'i' ? -span / 2 : 0;
    float narrow = value == KTUNE_FAULT_ ? 0 : (float)value;
    if (value == KTUNE_FAULT_) return NULL;
    if (binding->what == 'f') return binding->number == 4 ? memcpy(room, &narrow, 4) : memcpy(room, &value, 8);
    *room = (int64_t)value;
    return ktune_is_whole_(value) && value >= lowest && value < lowest + span ? room : NULL;
}

static inline int ktune_shape_of_(const ktune_launch_ *launch, const double *size, ktune_shape_ *shape, char *why) {
    const char *undefined = "its launch is undefined at this size";
    double shared = ktune_value_(launch->shared_bytes, size);
    int64_t room;
    if (!ktune_is_count_(shared)) return ktune_say_(why, "%s", undefined);
    shape->shared_bytes = (size_t)shared;
    shape->dimensions = 0;
    for (unsigned axis = 0; axis < 3; axis++) {
        double items = launch->global[axis] ? ktune_value_(launch->global[axis], size) : 1;
        size_t local = launch->local[axis] ? launch->local[axis] : 1;
        if (!ktune_is_count_(items)) return ktune_say_(why, "%s", undefined);
        if (items == 0) return ktune_say_(why, "its launch is empty at this size");
        shape->global[axis] = ((size_t)items + local - 1) / local * local;
        shape->local[axis] = launch->local[0] ? local : 0;
        shape->dimensions += launch->global[axis] != NULL;
    }
    for (const ktune_binding_ *b = launch->bindings; b->what; b++)
        if (b->what == 'l' ? !ktune_is_count_(ktune_value_(b->formula, size)) : b->what != 'p' && !ktune_supplied_(b, size, &room))
            return ktune_say_(why, "%s", undefined);
    return 1;
}

/* Works out the launches, or says why the variant does not fit this size. */
static inline int ktune_plan_(ktune_choice *choice, const double *size, int is_tuned_size, char *why) {
    const ktune_variant_ *variant = choice->variant_;
    for (const ktune_requirement_ *r = variant->requirements; r->holds && !is_tuned_size; r++) {
        double holds = ktune_value_(r->holds, size);
        if (holds == 0 || holds == KTUNE_FAULT_) return ktune_say_(why, "%s", r->otherwise);
    }
    for (int i = 0; variant->slots[i].what; i++) {
        const ktune_slot_ *slot = &variant->slots[i];
        double value = choice->values_[i] = slot->formula ? ktune_value_(slot->formula, size) : 0;
        if (slot->what == 's' ? value == KTUNE_FAULT_ : !ktune_is_count_(value))
            return ktune_say_(why, "its launch is undefined at this size");
    }
    for (int step = 0; variant->launches[step].entry; step++)
        if (!ktune_shape_of_(&variant->launches[step], size, &choice->shapes_[step], why)) return 0;
    choice->dimensions = choice->shapes_->dimensions;
    memcpy(choice->global, choice->shapes_->global, sizeof choice->global);
    memcpy(choice->local, choice->shapes_->local, sizeof choice->local);
    memcpy(choice->size_, size, sizeof choice->size_);
    return 1;
}

static inline int ktune_starts_(const char *text, const char *prefix) { return !strncmp(text, prefix, strlen(prefix)); }

/* A device's name without what drivers add and change. */
static inline const char *ktune_model_(const char *name, char model[256]) {
    size_t length = 0;
    if (ktune_starts_(name, "cpu-") || ktune_starts_(name, "pthread-") || ktune_starts_(name, "basic-"))
        for (name += strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_"); name[-1] != '-';) name--;
    for (int depth = 0; *name && length < 255; name++) {
        char c = *name >= 'A' && *name <= 'Z' ? (char)(*name + 'a' - 'A') : *name;
        depth += (c == '(') - (c == ')');
        if (depth <= 0 && ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9'))) model[length++] = c;
    }
    model[length] = 0;
    return model + (ktune_starts_(model, "nvidia") ? 6 : ktune_starts_(model, "amd") ? 3 : ktune_starts_(model, "intel") ? 5 : 0);
}

static inline ktune_match ktune_likeness_(const ktune_device_ *a, const ktune_device_ *b) {
    char first[256], second[256];
    int same_architecture = !strcmp(a->architecture, b->architecture);
    if (strcmp(a->kind, b->kind)) return KTUNE_BEST_ACROSS_DEVICES;
    if (same_architecture && !strcmp(a->name, b->name) && !strcmp(a->platform, b->platform) && !strcmp(a->driver, b->driver))
        return KTUNE_DEVICE_AND_DRIVER;
    if ((same_architecture || !*a->architecture || !*b->architecture) &&
        !strcmp(ktune_model_(a->name, first), ktune_model_(b->name, second)))
        return KTUNE_DEVICE;
    if (same_architecture && *a->architecture) return KTUNE_ARCHITECTURE;
    return strcmp(a->vendor, b->vendor) ? KTUNE_BEST_ACROSS_DEVICES : KTUNE_VENDOR_AND_KIND;
}

static inline int ktune_is_here_(const ktune_device_ *device, const ktune_device_ *other) {
    return ktune_likeness_(device, other) <= KTUNE_DEVICE && !strcmp(device->platform, other->platform);
}

/* A variant that misbehaved anywhere runs only where it was checked. */
static inline int ktune_trust_(const ktune_choice *choice, const ktune_device_ *device, char *why) {
    for (const ktune_device_ *other = choice->variant_->misbehaved_on; other->name; other++)
        if (choice->matched != KTUNE_DEVICE_AND_DRIVER &&
            (ktune_is_here_(device, other) || !ktune_is_here_(device, &choice->variant_->device)))
            return ktune_say_(why, "it misbehaved on %s", other->name);
    return 1;
}

static inline int ktune_is_intact_(const ktune_blob_ *blob, char *why) {
    uint32_t table[256], crc = 0xffffffff;
    for (uint32_t i = 0; i < 256; i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++) table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320 : 0);
    }
    for (size_t i = 0; i < blob->length; i++) crc = table[(crc ^ blob->bytes[i]) & 255] ^ crc >> 8;
    return (uint32_t)~crc == blob->crc32 || ktune_say_(why, "it is damaged");
}

typedef struct {
    const char *kernel;
    const ktune_variant_ *variants;
    int sizes;
    double size[KTUNE_MOST_SIZES_];
} ktune_request_;

/* Whether variant `a` is tried before `b`. */
static inline int ktune_precedes_(const ktune_request_ *request, const ktune_device_ *device, const ktune_variant_ *a, const ktune_variant_ *b) {
    double keys[2][3];
    for (int side = 0; side < 2; side++) {
        const ktune_variant_ *variant = side ? b : a;
        ktune_match matched = ktune_likeness_(device, &variant->device);
        keys[side][0] = matched;
        keys[side][1] = 1;
        keys[side][2] = matched != KTUNE_BEST_ACROSS_DEVICES && strcmp(device->platform, variant->device.platform);
        for (int i = 0; i < request->sizes; i++) {
            double x = variant->size[i] > 1 ? variant->size[i] : 1, y = request->size[i] > 1 ? request->size[i] : 1;
            keys[side][1] *= x > y ? x / y : y / x;
        }
    }
    for (int i = 0; i < 3; i++)
        if (keys[0][i] != keys[1][i]) return keys[0][i] < keys[1][i];
    return a < b;
}

static inline const ktune_variant_ *ktune_next_(const ktune_request_ *request, const ktune_device_ *device, const ktune_variant_ *last) {
    const ktune_variant_ *next = NULL;
    for (const ktune_variant_ *variant = request->variants; variant->description; variant++)
        if ((!last || ktune_precedes_(request, device, last, variant)) && (!next || ktune_precedes_(request, device, variant, next)))
            next = variant;
    return next;
}

/* Tries variants in order until `build` accepts one. A cubin suits every device of its
   architecture; an OpenCL binary promises nothing beyond its driver. */
static inline ktune_status ktune_select_(ktune_choice *choice, const ktune_request_ *request, const ktune_device_ *device,
                                         int is_cuda, int (*build)(void *kernel, char *why), void *kernel) {
    static const char *const reasons[] = {"this device and driver", "the same device", "the same architecture",
                                          "the same vendor and kind", "the best across devices"};
    char setbacks[sizeof choice->message] = "", why[sizeof choice->message];
    const ktune_variant_ *variant = NULL;
    while ((choice->variant_ = variant = ktune_next_(request, device, variant)) != NULL) {
        int is_tuned_size = !memcmp(variant->size, request->size, (size_t)request->sizes * sizeof(double));
        choice->matched = ktune_likeness_(device, &variant->device);
        *why = 0;
        if (!ktune_trust_(choice, device, why) || !ktune_plan_(choice, request->size, is_tuned_size, why)) {
            ktune_say_(setbacks, "\n  passed over %s: %s", variant->description, why);
            continue;
        }
        int suits = is_cuda ? !strcmp(variant->device.architecture, device->architecture) : choice->matched == KTUNE_DEVICE_AND_DRIVER;
        for (int binary = suits && variant->binary.length; binary >= 0; binary--) {
            choice->is_from_binary = binary;
            *why = 0;
            if (ktune_is_intact_(binary ? &variant->binary : &variant->source, why) && build(kernel, why)) {
                ktune_say_(choice->message, "%s: %s (%s), from %s%s", request->kernel, variant->description,
                           reasons[choice->matched], binary ? "its binary" : "source", setbacks);
                return KTUNE_OK;
            }
            ktune_say_(setbacks, "\n  passed over the %s of %s: %s", binary ? "binary" : "source", variant->description, why);
        }
    }
    ktune_say_(choice->message, "no variant of %s runs on %s at this size; tune it there with `ktune search`, and build again%s",
               request->kernel, device->name, *setbacks ? setbacks : "\n  it was not tuned on any device of this API");
    return KTUNE_NO_VARIANT;
}

static inline ktune_status ktune_fail_(ktune_choice *choice, const char *action, int code) {
    *choice->message = 0;
    ktune_say_(choice->message, "%s failed with error %d", action, code);
    return KTUNE_DRIVER_FAILED;
}

/* Refuses a short buffer, and an integer that contradicts the launch. */
static inline ktune_status ktune_check_(ktune_choice *choice, const ktune_argument_ *argument) {
    if (!choice->variant_) return KTUNE_NO_VARIANT;
    for (int i = 0; choice->variant_->slots[i].what; i++) {
        const ktune_slot_ *slot = &choice->variant_->slots[i];
        double given = argument++->measure, wanted = choice->values_[i];
        if (slot->what == 'b' ? given >= wanted : !slot->formula || given == wanted) continue;
        *choice->message = 0;
        ktune_say_(choice->message, slot->what == 'b' ? "`%s` holds %.0f bytes, and needs %.0f at the loaded size"
                   : "`%s` is %.0f, and must be %.0f at the loaded size; load the kernel once for each size", slot->name, given, wanted);
        return KTUNE_BAD_ARGUMENT;
    }
    return KTUNE_OK;
}

#endif
