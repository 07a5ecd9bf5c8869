/* usage: probe TAG STATUS [ARGUMENT...]
 *
 * A step that reports on itself. It copies its input, adds a record of its user, directory, TEST_
 * variables and arguments, writes TAG to standard error and exits with STATUS. The record also
 * goes to /srv/test/started/TAG, where no redirection can divert it. */
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>

static int compare_strings(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

static char *describe_self(char **argv)
{
    g_auto(GStrv) environment = g_get_environ();
    g_autofree char *directory = g_get_current_dir();
    GString *record = g_string_new(NULL);

    g_string_append_printf(record, "[%s][%s]", g_get_user_name(), directory);
    qsort(environment, g_strv_length(environment), sizeof *environment, compare_strings);
    for (char **variable = environment; *variable; variable++) {
        if (g_str_has_prefix(*variable, "TEST_"))
            g_string_append_printf(record, "[%s]", *variable);
    }
    for (char **argument = argv; *argument; argument++)
        g_string_append_printf(record, "[%s]", *argument);
    return g_string_free(record, FALSE);
}

int main(int argc, char **argv)
{
    g_autofree char *record = describe_self(argv);
    g_autofree char *path = argc < 3 ? NULL : g_build_filename("/srv/test/started", argv[1], NULL);
    FILE *log = path ? fopen(path, "ae") : NULL;

    if (!log || fputs(record, log) < 0 || fclose(log) != 0)
        abort();
    for (int byte; (byte = getchar()) != EOF;)
        putchar(byte);
    puts(record);
    fflush(stdout);
    fprintf(stderr, "%s\n", argv[1]);
    return (int)strtol(argv[2], NULL, 10);
}
