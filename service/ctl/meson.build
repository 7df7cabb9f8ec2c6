soup_dep = dependency('libsoup-3.0', required: get_option('ctl'))
ctl_deps = [log_reader_dep, perfq_client_dep, soup_dep, dependency('dl')]
foreach name : ['libdw', 'libelf']
  ctl_deps += dependency(name, required: get_option('ctl'))
endforeach

build_ctl = true
foreach dep : ctl_deps
  build_ctl = build_ctl and dep.found()
endforeach
if not build_ctl
  subdir_done()
endif

ctl_sources = files(
  'commands/ctl-caveats.c',
  'commands/ctl-compare-view.c',
  'commands/ctl-compare.c',
  'commands/ctl-diagnosis.c',
  'commands/ctl-doctor.c',
  'commands/ctl-export.c',
  'commands/ctl-gate.c',
  'commands/ctl-history.c',
  'commands/ctl-labels.c',
  'commands/ctl-list.c',
  'commands/ctl-listing.c',
  'commands/ctl-log.c',
  'commands/ctl-profile-command.c',
  'commands/ctl-prometheus.c',
  'commands/ctl-ps.c',
  'commands/ctl-query.c',
  'commands/ctl-ranking.c',
  'commands/ctl-run.c',
  'commands/ctl-settings.c',
  'commands/ctl-stats-view.c',
  'commands/ctl-stats.c',
  'commands/ctl-status.c',
  'commands/ctl-top.c',
  'commands/ctl-watch.c',
  'ctl-log-source.c',
  'ctl-options.c',
  'ctl-time.c',
  'export/ctl-clickhouse-row.c',
  'export/ctl-clickhouse-server.c',
  'export/ctl-clickhouse-table.c',
  'export/ctl-clickhouse.c',
  'export/ctl-csv.c',
  'export/ctl-exposition.c',
  'export/ctl-follow.c',
  'export/ctl-listener.c',
  'export/ctl-place.c',
  'export/ctl-series.c',
  'export/ctl-trace.c',
  'export/ctl-tracks.c',
  'output/ctl-abridge.c',
  'output/ctl-output.c',
  'output/ctl-screen.c',
  'output/ctl-table.c',
  'output/ctl-top-view.c',
  'output/ctl-watch-view.c',
  'profile/ctl-collector.c',
  'profile/ctl-kernel-time.c',
  'profile/ctl-layout.c',
  'profile/ctl-namer.c',
  'profile/ctl-obstacles.c',
  'profile/ctl-profile-file.c',
  'profile/ctl-profile-pprof.c',
  'profile/ctl-profile-svg.c',
  'profile/ctl-profile-top.c',
  'profile/ctl-profile.c',
  'profile/ctl-profiler.c',
  'profile/ctl-sampler.c',
  'profile/ctl-sampling.c',
  'profile/ctl-symbols.c',
  'profile/ctl-targets.c',
  'profile/ctl-trails.c',
  'profile/ctl-unwinder.c',
  'profile/ctl-waits.c',
  'run/ctl-job.c',
  'run/ctl-process.c',
  'run/ctl-run-environment.c',
  'run/ctl-run-report.c',
  'run/ctl-run-service.c',
  'self-test/ctl-checks.c',
  'self-test/ctl-self-test.c',
  'self-test/ctl-work.c',
)
ctl_inc = include_directories('.', 'commands', 'export', 'output', 'profile', 'run', 'self-test')

# All but main(), so that unit tests can link it.
ctl_internal_dep = declare_dependency(
  link_with: static_library('perfqctl-internal', ctl_sources,
    include_directories: ctl_inc,
    dependencies: ctl_deps,
  ),
  include_directories: ctl_inc,
  dependencies: ctl_deps,
)

perfqctl = executable('perfqctl', 'main.c',
  dependencies: ctl_internal_dep,
  install: true,
  install_rpath: perfq_rpath,
)
