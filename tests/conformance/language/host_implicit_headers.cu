// The C library that nvcc's implicit header brings in.
#include <cstdio>
int main() {
    char *text = (char *)malloc(8);
    memset(text, 0, 8);
    strcpy(text, "abc");
    printf("%d %d %d %d %d %d\n", (int)strlen(text), time(0) > 0 && clock() >= 0, (int)sqrt(25.0), INT_MAX,
           isdigit('4') != 0, (int)sizeof(uint));
    free(text);
}
