// A random bot that costs almost nothing, so that what is measured is the referee.
// It leans on the referee's compact JSON, which a real bot should not.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int count_objects(const char *list) {
    int depth = 0, count = 0;
    do {
        if (*list == '[' || *list == '{') count += ++depth == 2;
        if (*list == ']' || *list == '}') depth--;
    } while (depth && *++list);
    return count;
}

int main(void) {
    char *line = NULL;
    size_t room = 0;
    while (getline(&line, &room, stdin) > 0) {
        if (!strncmp(line, "{\"type\":\"turn\"", 14)) {
            printf("{\"index\":%d}\n", rand() % count_objects(strstr(line, "\"legal\":") + 8));
        } else if (!strncmp(line, "{\"type\":\"start\"", 15)) {
            srand(strtoull(strstr(line, "\"seed\":") + 7, NULL, 10));
            puts("{\"ready\":true}");
        }
        fflush(stdout);
    }
}
