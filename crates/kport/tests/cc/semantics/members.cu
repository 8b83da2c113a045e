#include "check.h"

struct Shape { int w; HD Shape(int w = 5) : w(w) {} };
struct Square : Shape { using Shape::Shape; int area = w * w; };
struct Cube : Square { using Square::Square; int volume = area * w; };
struct Named { int name = 1; HD Named() {} HD Named(long) : name(-1) {} };
struct Second : Named, Shape { using Shape::Shape; int sum = name + w; };
struct Derived : Shape { int twice = 2 * w; };
struct Holder { Shape shape; int twice = 2 * shape.w; };
struct Box { int w = 1, h = w; const int n = w * h; unsigned low : 3, high : 5; int both = low + high; };
struct Counts { int next = 0, a = next++, b = next++, c = last(); HD int last() const { return b + 10; } };
struct Buffer { int items[2] = {4, 5}, *data = items, &first = items[0]; };
struct Outer { int tag; Buffer buffers[2]; int *second = buffers[1].data + 1; };
HD Buffer make_buffer() { return {}; }
struct Counter { HD Counter(int &count) { ++count; } };
struct Counted : Counter { using Counter::Counter; int x = 2; };
struct Animal { HD virtual int legs() { return 0; } long age = 0; };
struct Dog : Animal { HD int legs() { return 4; } long feet = legs(); };
struct Size { int w, h = 2 * w; };
constexpr Size fixed{3};
struct Later { int a = 2, b = [this] { return 2 * a; }(); };

struct Asks { HD int get() { return 1; } HD int get() const { return 2; } };
struct Cache { Asks asks; mutable int hits; mutable Asks loose; HD int get() const { return ++hits, asks.get(); } };
struct Wrapped : Cache { HD int again() const { return hits++, 10 * get() + loose.get(); } };

struct Vec { float x, y, z; HD float operator[](int i) const { return (&x)[i]; } };
struct Triangle { int id; Vec a, b, c; };

HD void checks(int three) {
    CHECK(Square(three).area, 9);
    CHECK(Cube(three).volume, 27);
    CHECK(Second(three).sum, 4);
    Derived derived;
    Holder holder;
    CHECK(derived.twice + holder.twice, 20);
    Box named{.w = three}, listed{three, 2, 1, 1, 4};
    CHECK(named.n, 9);
    CHECK(listed.both, 5);
    Counts counts;
    CHECK(counts.next * 100 + counts.c, 211);
    Buffer buffer, made = make_buffer();
    const Outer outer{three};
    *buffer.data += three, made.first = 9;
    CHECK(buffer.items[0], 7);
    CHECK(made.items[0] + (made.data == made.items), 10);
    CHECK(outer.second == &outer.buffers[1].items[1], true);
    Buffer several[2];
    CHECK(several[1].data == several[1].items && *Buffer().data == 4, true);
    struct Table { const int n, rows[2][2] = {{n}, {1, n}}; char name[3] = "a"; };
    CHECK(Table{three}.rows[1][1] + Table{three}.rows[0][1] + Table{}.name[0], 100);
    int count = 0;
    Counted counted(count);
    CHECK(count + counted.x, 3);
    CHECK(Dog().feet, 4);
    CHECK(Later().b, 4);
    Size size{three};
    size = Size{size.h};
    CHECK(size.h + sizeof(char[fixed.h]), 18);

    const Wrapped wrapped{};
    CHECK(wrapped.again(), 21);
    CHECK(wrapped.hits, 2);
    SAME(decltype(wrapped.hits), int);

    Vec v{1, 2, float(three)};
    float3 builtin = make_float3(1, 2, three);
    Triangle triangle{0, v, {4, 5, 6}, {7, 8, 9}};
    CHECK(v[three - 2] + (&builtin.x)[three - 1], 5);
    CHECK(*(&v.x + (three - 1)), 3);
    CHECK((&triangle.a)[three - 1].y, 8);
    (&v.y)[three - 2] = 7;
    CHECK(v.z, 7);
    struct { int id, *left, *right; } node{0, &count, &three};
    CHECK(*(&node.left)[three - 2], 3);
}
