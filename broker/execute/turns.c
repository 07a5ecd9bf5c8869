#include "execute/turns.h"

typedef struct {
    GSourceOnceFunc take;
    gpointer data;
} Turn;

typedef struct {
    uid_t user;
    GQueue turns;
} Line;

static GQueue lines;
static guint source;

static gboolean give_turn(gpointer unused)
{
    Line *line = g_queue_pop_head(&lines);
    g_autofree Turn *turn = g_queue_pop_head(&line->turns);

    if (line->turns.length > 0)
        g_queue_push_tail(&lines, line);
    else
        g_free(line);
    turn->take(turn->data);
    if (lines.length == 0)
        source = 0;
    return lines.length > 0;
}

void pb_turns_wait(uid_t user, GSourceOnceFunc take, gpointer data)
{
    const Turn turn = {take, data};
    const GList *link = lines.head;

    while (link && ((const Line *)link->data)->user != user)
        link = link->next;
    if (!link) {
        g_queue_push_tail(&lines, g_memdup2(&(Line){user}, sizeof(Line)));
        link = lines.tail;
    }
    g_queue_push_tail(&((Line *)link->data)->turns, g_memdup2(&turn, sizeof turn));
    if (!source)
        source = g_timeout_add(0, give_turn, NULL);
}
