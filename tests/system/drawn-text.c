/* Preloaded into a polkit agent, this appends each text that the agent draws to the file that
 * DRAWN_TEXT names: the rows as Pango broke them, after any markup was read, and then a form feed.
 * It changes nothing. The accessibility bus would tell neither where a row breaks nor anything
 * about an agent that is built on GTK 2. */
#include <dlfcn.h>
#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

/* The start of PangoLayoutLine. Pango's headers are not needed for anything else. */
typedef struct {
    void *layout;
    int start;
    int length;
} Row;

void pango_cairo_show_layout(void *cairo, void *layout);                     /* GTK 3 */
void pango_renderer_draw_layout(void *renderer, void *layout, int x, int y); /* GTK 2 */

static void record(void *layout)
{
    const char *(*get_text)(void *) = dlsym(RTLD_NEXT, "pango_layout_get_text");
    const GSList *(*get_rows)(void *) = dlsym(RTLD_NEXT, "pango_layout_get_lines_readonly");
    g_autoptr(GString) text = g_string_new(NULL);
    const int fd = open(g_getenv("DRAWN_TEXT"), O_WRONLY | O_APPEND | O_CLOEXEC);

    for (const GSList *link = get_rows(layout); link; link = link->next) {
        const Row *row = link->data;

        g_string_append_len(text, get_text(layout) + row->start, row->length);
        g_string_append_c(text, link->next ? '\n' : '\f');
    }
    if (write(fd, text->str, text->len) < 0)
        g_error("cannot write to DRAWN_TEXT");
    close(fd);
}

void pango_cairo_show_layout(void *cairo, void *layout)
{
    void (*draw)(void *, void *) = dlsym(RTLD_NEXT, "pango_cairo_show_layout");

    draw(cairo, layout);
    record(layout);
}

void pango_renderer_draw_layout(void *renderer, void *layout, int x, int y)
{
    void (*draw)(void *, void *, int, int) = dlsym(RTLD_NEXT, "pango_renderer_draw_layout");

    draw(renderer, layout, x, y);
    record(layout);
}
