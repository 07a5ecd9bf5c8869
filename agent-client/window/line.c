#include "agent-client/window/line.h"

struct _PbLine {
    GObject parent;
    PbLineData data;
};

G_DEFINE_FINAL_TYPE(PbLine, pb_line, G_TYPE_OBJECT)

static void finalize(GObject *object)
{
    const PbLineData *data = &PB_LINE(object)->data;

    g_free(data->mark);
    g_free(data->root);
    g_free(data->identity);
    g_free(data->flags);
    g_free(data->note);
    g_free(data->text);
    G_OBJECT_CLASS(pb_line_parent_class)->finalize(object);
}

static void pb_line_class_init(PbLineClass *class)
{
    G_OBJECT_CLASS(class)->finalize = finalize;
    g_signal_new("changed", PB_TYPE_LINE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void pb_line_init(PbLine *line)
{
}

PbLine *pb_line_new(const PbLineData *data)
{
    PbLine *line = g_object_new(PB_TYPE_LINE, NULL);

    line->data = *data;
    return line;
}

const PbLineData *pb_line_get(const PbLine *line)
{
    return &line->data;
}

void pb_line_follow(PbLine *line, const PbSnapshot *job)
{
    PbLineData *data = &line->data;

    if (data->kind != PB_LINE_STEP || data->step == 0 || data->step > job->step_count)
        return;

    const PbStepSnapshot *step = &job->steps[data->step - 1];
    const int status = step->state == PB_STEP_KILLED ? step->signal : step->exit_code;

    if (data->has_outcome && data->state == step->state && data->status == status)
        return;
    data->has_outcome = TRUE;
    data->state = step->state;
    data->status = status;
    g_signal_emit_by_name(line, "changed");
}
