#include "helpers/files/mismatch.h"

#include "common/cleanup.h"

#include <stdbool.h>
#include <string.h>
#include <wchar.h>

#define ABSENT "the old text does not occur in it"
#define OTHER_ENDS(kind)                                                                           \
    "the old text occurs in it only with other line ends: the file has " kind                      \
    "; write those in \"old\" and \"new\""

/* Turns each line end into LF, and returns the new length. */
static size_t unify_line_ends(char *text, size_t length)
{
    size_t kept = 0;

    for (size_t i = 0; i < length; i++) {
        if (text[i] != '\r')
            text[kept++] = text[i];
        else if (i + 1 == length || text[i + 1] != '\n')
            text[kept++] = '\n';
    }
    return kept;
}

static const char *name_line_ends(const char *content, size_t length)
{
    if (!memchr(content, '\r', length))
        return OTHER_ENDS("LF (\\n)");
    if (!memchr(content, '\n', length))
        return OTHER_ENDS("CR (\\r)");
    for (size_t i = 0; i < length; i++) {
        if ((content[i] == '\n') != (i > 0 && content[i - 1] == '\r'))
            return OTHER_ENDS("a mix of LF (\\n) with CRLF (\\r\\n) or CR (\\r)");
    }
    return OTHER_ENDS("CRLF (\\r\\n)");
}

static bool is_utf16(const char *content, size_t length)
{
    return length >= 2 &&
           (memcmp(content, "\xFF\xFE", 2) == 0 || memcmp(content, "\xFE\xFF", 2) == 0);
}

/* The program's locale is UTF-8. */
static bool is_utf8(const char *content, size_t length)
{
    mbstate_t state = {0};

    return mbsnrtowcs(NULL, &content, length, 0, &state) != (size_t)-1;
}

static bool is_ascii(const char *text)
{
    while (*text && (unsigned char)*text < 0x80)
        text++;
    return !*text;
}

const char *pb_mismatch_explain(char *content, size_t length, const char *old)
{
    const char *line_ends = name_line_ends(content, length);
    pb_autofree char *plain = strdup(old);

    if (is_utf16(content, length))
        return ABSENT ", because the file is UTF-16 and a plan's text is UTF-8";
    if (!is_ascii(old) && !is_utf8(content, length))
        return ABSENT ", and the file is not UTF-8; choose an old text that is all ASCII";
    if (plain && memmem(content, unify_line_ends(content, length), plain,
                        unify_line_ends(plain, strlen(plain))))
        return line_ends;
    return ABSENT "; read the file again";
}
