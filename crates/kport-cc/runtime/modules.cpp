// The kernels and variables of each source file, read from what `kport cc` embedded (see src/module.rs).
#include <deque>

#include "runtime.h"

namespace kport {

constexpr std::string_view MODULE_FORMAT = "kport module 2";

struct Module {
    std::deque<Symbol> symbols;
    std::deque<Kernel> kernels;
};

struct Registry {
    std::map<const char *, Module> modules;
    std::vector<__kport::Stub *> unindexed;
    std::map<const void *, __kport::Stub *> stubs;
    std::map<const void *, Symbol *> symbols;
};

// Each field is its length in decimal, a colon and its bytes.
struct Fields {
    const char *next;

    std::string_view text() {
        char *colon;
        size_t length = strtoull(next, &colon, 10);
        next = colon + 1 + length;
        return {colon + 1, length};
    }

    size_t number() { return std::stoull(std::string(text())); }
};

static Module &module_at(const char *bytes) {
    auto [entry, is_new] = leaked<Registry>().modules.try_emplace(bytes);
    Module &module = entry->second;
    if (!is_new) return module;
    Fields fields = {bytes};
    if (fields.text() != MODULE_FORMAT) {
        fputs("kport: an object file of this program comes from another version of kport; build it again\n", stderr);
        abort();
    }
    std::string_view options = fields.text();
    int architecture = int(fields.number());
    for (size_t count = fields.number(); count--;) module.symbols.push_back({std::string(fields.text()), fields.number(), fields.text(), nullptr, __kport::plain_symbol, {}, {}});
    for (size_t count = fields.number(); count--;) {
        Kernel &kernel = module.kernels.emplace_back();
        kernel.key = fields.text(), kernel.name = fields.text(), kernel.source_name = fields.text();
        kernel.source = fields.text(), kernel.options = options, kernel.architecture = architecture;
        kernel.derived = fields.text(), kernel.freedoms = fields.text();
        kernel.max_threads = fields.number(), kernel.shared_bytes = fields.number();
        kernel.follows_pointers = fields.number(), kernel.recurses = fields.number();
        kernel.dynamic_shared_limit = (48 << 10) - std::min<size_t>(kernel.shared_bytes, 48 << 10);
        kernel.parameters.resize(fields.number());
        for (Parameter &parameter : kernel.parameters) {
            parameter.kind = Parameter::Kind(fields.number());
            if (parameter.kind == Parameter::symbol) parameter.variable = &module.symbols[fields.number()];
            if (parameter.kind == Parameter::pointer) parameter.bytes = sizeof(void *);
            if (parameter.kind != Parameter::value) continue;
            parameter.bytes = fields.number();
            parameter.pointers.resize(fields.number());
            for (size_t &offset : parameter.pointers) offset = fields.number();
        }
    }
    return module;
}

Kernel &kernel_of(__kport::Stub &stub) {
    if (stub.kernel) return *static_cast<Kernel *>(stub.kernel);
    __kport::KernelName name = stub.name();
    for (Kernel &kernel : module_at(name.module).kernels)
        if (kernel.key == name.key) return stub.kernel = &kernel, kernel;
    refuse(cudaErrorInvalidDeviceFunction, std::string("no device code was built for ") + name.key);
}

static std::map<const void *, __kport::Stub *> &stubs() {
    Registry &registry = leaked<Registry>();
    for (__kport::Stub *stub : std::exchange(registry.unindexed, {})) registry.stubs[stub->name().address] = stub;
    return registry.stubs;
}

Kernel &kernel_at(const void *address) { return require(stubs().count(address), cudaErrorInvalidDeviceFunction), kernel_of(*stubs()[address]); }

std::vector<Kernel *> all_kernels() {
    std::vector<Kernel *> kernels;
    for (auto [address, stub] : stubs()) kernels.push_back(&kernel_of(*stub));
    return kernels;
}

char *address_on(Device &device, Symbol &symbol) {
    if (symbol.kind == __kport::managed_symbol) return (char *)symbol.host;
    if (auto known = symbol.copies.find(&device); known != symbol.copies.end()) return known->second;
    std::string contents(symbol.initial);
    contents.resize(symbol.bytes);
    // A buffer of its own, since a larger one may not fit in constant memory.
    char *address = allocate(device, symbol.bytes, Placement::alone);
    write_now(address, contents.data(), symbol.bytes);
    return symbol.copies[&device] = address;
}

void forget_symbols(Device &device) {
    for (auto &[bytes, module] : leaked<Registry>().modules)
        for (Symbol &symbol : module.symbols) symbol.copies.erase(&device), symbol.images.clear();
}

static Symbol &symbol_at(const void *host) {
    auto found = leaked<Registry>().symbols.find(host);
    require(found != leaked<Registry>().symbols.end(), cudaErrorInvalidSymbol);
    return *found->second;
}

static char *part_of_symbol(const void *host, size_t offset, size_t bytes, cudaStream_t stream) {
    Symbol &symbol = symbol_at(host);
    require(offset <= symbol.bytes && bytes <= symbol.bytes - offset);
    return address_on(*stream_of(stream).device, symbol) + offset;
}

static cudaError_t to_symbol(const void *symbol, const void *from, size_t bytes, size_t offset, cudaMemcpyKind kind, cudaStream_t stream, Call call) {
    return api([&] {
        require(kind != cudaMemcpyHostToHost && kind != cudaMemcpyDeviceToHost, cudaErrorInvalidMemcpyDirection);
        copy(part_of_symbol(symbol, offset, bytes, stream), from, bytes, kind, stream, call);
    });
}

static cudaError_t from_symbol(void *to, const void *symbol, size_t bytes, size_t offset, cudaMemcpyKind kind, cudaStream_t stream, Call call) {
    return api([&] {
        require(kind != cudaMemcpyHostToHost && kind != cudaMemcpyHostToDevice, cudaErrorInvalidMemcpyDirection);
        copy(to, part_of_symbol(symbol, offset, bytes, stream), bytes, kind, stream, call);
    });
}

}

bool __kport::add_stub(Stub *stub) { return api([&] { leaked<Registry>().unindexed.push_back(stub); }) == cudaSuccess; }

bool __kport::add_symbol(const char *module, int index, const volatile void *address, size_t bytes, SymbolKind kind) {
    auto add = [&] {
        Symbol &symbol = module_at(module).symbols[index];
        if (kind <= managed_symbol && bytes != symbol.bytes) {
            fprintf(stderr, "kport: `%s` has %zu bytes on the host and %zu on the device; its type must not depend on __CUDA_ARCH__\n", symbol.name.c_str(), bytes, symbol.bytes);
            abort();
        }
        symbol.host = const_cast<const void *>(address), symbol.kind = kind;
        leaked<Registry>().symbols[symbol.host] = &symbol;
        if (kind == managed_symbol) register_host(symbol.host, bytes, cudaMemoryTypeManaged, 0);
    };
    return api(add) == cudaSuccess;
}

void __kport::device_only(const char *function) {
    fprintf(stderr, "kport: host code called the __device__ function `%s`; declare it `__host__ __device__`\n", function);
    abort();
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t bytes, size_t offset, cudaMemcpyKind kind) {
    return to_symbol(symbol, from, bytes, offset, kind, nullptr, Call::synchronous);
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t bytes, size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
    return to_symbol(symbol, from, bytes, offset, kind, stream, Call::asynchronous);
}

cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
    return from_symbol(to, symbol, bytes, offset, kind, nullptr, Call::synchronous);
}

cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t bytes, size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
    return from_symbol(to, symbol, bytes, offset, kind, stream, Call::asynchronous);
}

cudaError_t cudaGetSymbolAddress(void **address, const void *symbol) { return api([&] { result(address) = part_of_symbol(symbol, 0, 0, nullptr); }); }
cudaError_t cudaGetSymbolSize(size_t *bytes, const void *symbol) { return api([&] { result(bytes) = symbol_at(symbol).bytes; }); }
