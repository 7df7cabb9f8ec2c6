gtk_dep = dependency('gtk4', version: '>= 4.8', required: get_option('monitor'))
adwaita_dep = dependency('libadwaita-1', version: '>= 1.2', required: get_option('monitor'))

build_monitor = gtk_dep.found() and adwaita_dep.found()
if not build_monitor
  subdir_done()
endif

# The models are built without GTK, so that none of them can come to need a widget.
monitor_models_dep = declare_dependency(
  link_with: static_library('perfq-monitor-models',
    'models/monitor-advice.c',
    'models/monitor-app.c',
    'models/monitor-breakdown.c',
    'models/monitor-choice.c',
    'models/monitor-event-list.c',
    'models/monitor-feed.c',
    'models/monitor-group.c',
    'models/monitor-history.c',
    'models/monitor-metric.c',
    'models/monitor-plot.c',
    'models/monitor-ranking.c',
    'models/monitor-record.c',
    'models/monitor-schema.c',
    'models/monitor-scope.c',
    'models/monitor-search.c',
    'models/monitor-series.c',
    'models/monitor-service.c',
    'models/monitor-store.c',
    'models/monitor-target.c',
    'models/monitor-text.c',
    dependencies: perfq_client_dep,
  ),
  include_directories: 'models',
  dependencies: perfq_client_dep,
)

perfq_monitor = executable('perfq-monitor',
  'main.c',
  'monitor-window.c',
  'views/monitor-charts.c',
  'views/monitor-detail.c',
  'views/monitor-footer.c',
  'views/monitor-live.c',
  'views/monitor-notice.c',
  'views/monitor-picker.c',
  'views/monitor-sidebar.c',
  'views/monitor-top.c',
  'views/monitor-view.c',
  'widgets/monitor-access.c',
  'widgets/monitor-chart.c',
  'widgets/monitor-column-view.c',
  'widgets/monitor-label.c',
  'widgets/monitor-table-bar.c',
  'widgets/monitor-table.c',
  gnome.compile_resources('monitor-resources', 'monitor.gresource.xml',
    source_dir: ['.', '../../data/monitor'],
  ),
  c_args: [
    '-DGDK_VERSION_MIN_REQUIRED=GDK_VERSION_4_8',
    '-DGDK_VERSION_MAX_ALLOWED=GDK_VERSION_4_8',
    '-DADW_VERSION_MIN_REQUIRED=ADW_VERSION_1_2',
    '-DADW_VERSION_MAX_ALLOWED=ADW_VERSION_1_2',
  ],
  include_directories: ['views', 'widgets'],
  dependencies: [monitor_models_dep, gtk_dep, adwaita_dep],
  install: true,
  install_rpath: perfq_rpath,
)
