#include "tests/fuzz/choice.h"

#include <string.h>

int pbt_choice_run(const PbtChoice *choices, const uint8_t *data, size_t size)
{
    for (; choices->name; choices++) {
        const gsize start = strlen(choices->name) + 1;

        if (size < start || memcmp(data, choices->name, start - 1) != 0 || data[start - 1] != '\n')
            continue;

        g_autofree char *bytes = g_malloc0(size - start + 1);
        choices->check(memcpy(bytes, data + start, size - start), size - start);
        break;
    }
    return 0;
}

char *pbt_choice_divide(char *text)
{
    char *end = strchrnul(text, '\f');

    if (*end)
        *end++ = '\0';
    return end;
}
