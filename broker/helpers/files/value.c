#include "helpers/files/value.h"

#include "helpers/files/output.h"

#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int pb_value_read(char **arguments)
{
    const bool has_escapes = strcmp(arguments[1], "raw") != 0;
    bool escaped = false;
    ssize_t count;
    char byte;

    while ((count = read(STDIN_FILENO, &byte, 1)) == 1 && (escaped || byte != arguments[0][0])) {
        escaped = has_escapes && !escaped && byte == '\\';
        if (byte != '\0')
            (void)putchar(byte);
    }
    if (count < 0)
        warn("cannot read a line");
    pb_output_finish();
    return count == 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int pb_value_print(char **arguments)
{
    char buffer[BUFSIZ];

    for (size_t count; (count = fread(buffer, 1, sizeof buffer, stdin)) > 0;)
        (void)fwrite(buffer, 1, count, stdout);
    pb_output_finish();
    return ferror(stdin) ? EXIT_FAILURE : EXIT_SUCCESS;
}
