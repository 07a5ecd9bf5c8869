window_resources = import('gnome').compile_resources('resources', 'resources.xml')

executable(
  'planbroker-review',
  'answers.c', 'board.c', 'captions.c', 'contents.c', 'frame.c', 'guard.c', 'line.c', 'main.c',
  'notices.c', 'page.c', 'prompts.c', 'reader.c', 'row.c', 'sidebar.c', 'survey.c',
  'tracker.c', 'transcript.c', 'trip.c', 'wrapped.c', window_resources,
  c_args: [
    '-DADW_VERSION_MIN_REQUIRED=ADW_VERSION_1_5', '-DADW_VERSION_MAX_ALLOWED=ADW_VERSION_1_5',
    '-DGDK_VERSION_MIN_REQUIRED=GDK_VERSION_4_14', '-DGDK_VERSION_MAX_ALLOWED=GDK_VERSION_4_14',
  ],
  dependencies: [client, adwaita], install: true,
)
