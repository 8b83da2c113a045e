#include "check.h"

enum { NEW, COPIED, MOVED, OTHER };
struct Trace {
    int how = NEW;
    HD Trace() {}
    HD Trace(const Trace &) : how(COPIED) {}
    HD Trace(Trace &&) : how(MOVED) {}
    HD Trace &operator=(const Trace &) { return how = COPIED, *this; }
    HD Trace &operator=(Trace &&) { return how = MOVED, *this; }
};
struct Plain { Trace t; };
struct Many { Trace many[2]; };
struct Derived : Trace { int more; };
struct Destroys { Trace t; HD ~Destroys() {} };
struct DefaultDestroys { Trace t; ~DefaultDestroys() = default; };
struct Assigns { Trace t; Assigns &operator=(const Assigns &) = default; };
struct Defaults {
    Trace t;
    Defaults() = default;
    Defaults(Defaults &&) = default;
    Defaults &operator=(Defaults &&) = default;
    HD Defaults &operator=(const Defaults &) { return t.how = OTHER, *this; }
    HD ~Defaults() {}
};
struct Nested { Destroys inner; Trace t; };

template <class T> HD int constructed() { T a, b = std::move(a); return b.t.how; }
template <class T> HD int assigned() { T a, b; b = std::move(a); return b.t.how; }

struct Picky { int how = NEW; HD Picky() {} HD Picky(Picky &) : how(OTHER) {} HD Picky(const Picky &) : how(COPIED) {} };
struct Grabs { int how = NEW; HD Grabs() {} HD Grabs(Grabs &) : how(OTHER) {} };
struct Greedy { int how = NEW; HD Greedy() {} template <class T> HD Greedy(T &&) : how(OTHER) {} };
template <class T> struct Has { T t; };

struct Unique {
    int *freed = nullptr;
    Unique() = default;
    HD Unique(Unique &&other) : freed(std::exchange(other.freed, nullptr)) {}
    HD void operator=(Unique &&other) { freed = std::exchange(other.freed, nullptr); }
    HD ~Unique() { if (freed) ++*freed; }
};

struct Counts { Counts() = default; HD Counts(const Counts &other); };
struct Counted : Counts { int *count; };
HD Counts::Counts(const Counts &other) { ++*static_cast<const Counted &>(other).count; }

struct Converts { int how; HD Converts(const Trace &) : how(COPIED) {} HD Converts(Trace &&) : how(MOVED) {} };
HD Trace by_value(Trace t) { return (t); }
HD Trace by_reference(Trace &t) { return t; }
HD Trace by_rvalue(Trace &&t) { return t; }
HD Trace by_const(const Trace t) { return t; }
HD Trace by_cast() { Trace t; return static_cast<Trace &>(t); }
HD Trace member(Plain plain) { return plain.t; }
HD Converts converted() { Trace t; return t; }
HD Unique passed(Unique unique) { return unique; }

HD void checks(int) {
    CHECK(constructed<Plain>(), MOVED);
    CHECK(assigned<Plain>(), MOVED);
    CHECK(constructed<Destroys>(), COPIED);
    CHECK(assigned<Destroys>(), COPIED);
    CHECK(constructed<DefaultDestroys>(), COPIED);
    CHECK(constructed<Assigns>(), COPIED);
    CHECK(assigned<Assigns>(), COPIED);
    CHECK(constructed<Defaults>(), MOVED);
    CHECK(assigned<Defaults>(), MOVED);
    Nested nested, moved = std::move(nested);
    CHECK(moved.inner.t.how * 10 + moved.t.how, COPIED * 10 + MOVED);
    Many many;
    many = Many();
    CHECK(many.many[1].how, MOVED);
    Plain plain, other;
    plain = {};
    CHECK(plain.t.how, MOVED);
    plain = other;
    CHECK(plain.t.how, COPIED);
    const Plain fixed;
    plain = std::move(fixed);
    CHECK(plain.t.how, COPIED);
    Trace sliced = Derived();
    CHECK(sliced.how, MOVED);

    Has<Picky> picky, picked = picky;
    Has<Grabs> grabs, grabbed = grabs;
    Greedy greedy, taken(greedy), spared(std::move(greedy));
    CHECK(picked.t.how, COPIED);
    CHECK(grabbed.t.how, OTHER);
    CHECK(taken.how * 10 + spared.how, OTHER * 10 + NEW);

    CHECK(by_value(sliced).how, MOVED);
    CHECK(by_reference(sliced).how, COPIED);
#ifdef __CUDA_ARCH__ // Some host compilers move under every standard.
    CHECK(by_rvalue(Trace()).how, __cplusplus >= 202002 ? MOVED : COPIED);
#endif
    CHECK(by_const(sliced).how, COPIED);
    CHECK(by_cast().how, COPIED);
    CHECK(member(plain).how, COPIED);
    CHECK(converted().how, MOVED);
    int freed = 0;
    {
        Has<Unique> a, b;
        a.t.freed = &freed;
        b = std::move(a);
        Unique last = passed(std::move(b.t));
    }
    CHECK(freed, 1);
    Counted counted;
    counted.count = &freed;
    Counted again = counted;
    CHECK(*again.count, 2);
}
