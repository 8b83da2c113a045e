// A dependent return type without `typename`, which nvcc accepts.
#include <cstdio>
template <class T> struct Pool {
    typedef T Item;
    static Item &one();
};
template <class T> Pool<T>::Item &Pool<T>::one() {
    static Item x = 5;
    return x;
}
int main() { printf("%d\n", Pool<int>::one()); }
