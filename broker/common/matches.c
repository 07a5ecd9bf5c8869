#include "common/matches.h"

#include "common/cleanup.h"
#include "common/pattern.h"

#include <limits.h>
#include <locale.h>
#include <string.h>

typedef struct {
    const PbMatchFinder *finder;
    char path[PATH_MAX];
} Descent;

static bool is_text(const char *bytes)
{
    return mbstowcs(NULL, bytes, 0) != (size_t)-1;
}

static bool matches_whole(const char *component, const char *name)
{
    ssize_t work = SSIZE_MAX;
    PbPattern *pattern = pb_pattern_new(component, &work);
    const PbMatch match = pb_pattern_match_start(pattern, name, strlen(name), &work);

    pb_pattern_free(pattern);
    return match.longest == (ssize_t)strlen(name);
}

/* As in bash, only a dot matches a leading dot, nothing matches "." and "..", and what is no text
 * is matched by bytes. */
static bool matches_name(const char *component, const char *name)
{
    if (*name == '.' &&
        (component[*component == '\\'] != '.' || strcmp(name, ".") == 0 || strcmp(name, "..") == 0))
        return false;
    if (is_text(component) && is_text(name))
        return matches_whole(component, name);

    const locale_t bytes = newlocale(LC_CTYPE_MASK, "C", NULL);
    const locale_t before = uselocale(bytes);
    const bool matches = matches_whole(component, name);

    uselocale(before);
    freelocale(bytes);
    return matches;
}

/* Returns the path's new length, or PATH_MAX. */
static size_t append(Descent *descent, size_t length, const char *text, size_t size,
                     bool has_escapes)
{
    for (size_t i = 0; i < size && length < PATH_MAX; i++) {
        i += has_escapes && text[i] == '\\' && text[i + 1];
        if (i < size) /* or else it was the next slash that was escaped */
            descent->path[length++] = text[i];
    }
    if (length < PATH_MAX)
        descent->path[length] = '\0';
    return length;
}

static void descend(Descent *descent, size_t length, const char *rest, bool has_sought);

static void seek(Descent *descent, size_t length, const char *component, const char *rest)
{
    pb_autofree char **names =
        descent->finder->list(descent->path, component, descent->finder->data);

    for (size_t i = 0; names && names[i]; i++) {
        if (matches_name(component, names[i]))
            descend(descent, append(descent, length, names[i], strlen(names[i]), false), rest,
                    true);
        free(names[i]);
    }
}

/* bash keeps doubled slashes only before the first wildcard. */
static void descend(Descent *descent, size_t length, const char *rest, bool has_sought)
{
    while (*rest && length < PATH_MAX) {
        const size_t size = strcspn(rest, "/");
        pb_autofree char *component = strndup(rest, size);

        if (!component)
            abort();
        if (pb_pattern_has_wildcard(component)) {
            seek(descent, length, component, rest + size);
            return;
        }
        if (size > 0)
            length = append(descent, length, rest, size, true);
        else if (!has_sought || descent->path[length - 1] != '/')
            length = append(descent, length, rest, 1, false);
        rest += size > 0 ? size : 1;
    }
    if (length < PATH_MAX)
        descent->finder->offer(descent->path, descent->finder->data);
}

void pb_matches_find(const PbMatchFinder *finder, const char *pattern)
{
    descend(&(Descent){finder}, 0, pattern, false);
}

int pb_matches_collate(const void *one, const void *other)
{
    const char *left = *(const char *const *)one;
    const char *right = *(const char *const *)other;
    const int order = strcoll(left, right);

    return order ? order : strcmp(left, right);
}
